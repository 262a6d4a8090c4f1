# libzstgan, the C++ library.
