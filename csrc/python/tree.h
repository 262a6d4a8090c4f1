// Python's dictionaries and lists, as engine/plan.h and styles/style_file.h read them.
#pragma once

#include <pybind11/pybind11.h>

namespace zstgan::python {

struct Tree {
  pybind11::object value;

  Tree at(const char* key) const { return {value[key]}; }
  bool contains(const char* key) const { return value.contains(key); }
  template <class T>
  T get() const {
    return value.cast<T>();
  }

  bool is_null() const { return value.is_none(); }
  bool is_object() const { return pybind11::isinstance<pybind11::dict>(value); }
  bool is_array() const { return pybind11::isinstance<pybind11::list>(value); }
  bool is_string() const { return pybind11::isinstance<pybind11::str>(value); }
  // Not a bool, nor an integer that is too large for a double.
  bool is_number() const {
    if (PyLong_CheckExact(value.ptr())) return value.attr("bit_length")().cast<int>() < 1024;
    return PyFloat_Check(value.ptr());
  }

  struct Iterator {
    pybind11::iterator position;

    Tree operator*() const { return {pybind11::reinterpret_borrow<pybind11::object>(*position)}; }
    void operator++() { ++position; }
    bool operator!=(const Iterator& other) const { return position != other.position; }
  };
  Iterator begin() const { return {value.begin()}; }
  Iterator end() const { return {value.end()}; }
};

}  // namespace zstgan::python
