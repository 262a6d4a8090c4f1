// from_c MODEL BACKEND < DESCRIPTION: prints the description's style, in plain C.
#include <stdio.h>
#include <zstgan/zstgan.h>

enum { kMostValues = 4096 };

int main(int count, char** words) {
  if (count != 3) return 2;
  float description[kMostValues];
  size_t size = 0;
  while (size < kMostValues && scanf("%f", &description[size]) == 1) ++size;

  const zstgan_options options = {.backend = words[2]};
  zstgan_model* model = NULL;
  zstgan_style* style = NULL;
  const int failed = zstgan_model_open(words[1], &options, &model) ||
                     zstgan_style_from_description(model, description, size, &style);
  if (failed) fprintf(stderr, "%s\n", zstgan_last_error());

  const float* values = NULL;
  size = zstgan_style_values(style, &values);
  for (size_t index = 0; index < size; ++index) printf("%.9g\n", values[index]);
  zstgan_style_free(style);
  zstgan_model_free(model);
  return failed;
}
