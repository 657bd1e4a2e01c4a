// Round trips of one file at levels that use different match finders, and the training of a dictionary.
#include <string.h>
#include <zdict.h>
#include <zstd.h>

#include "workload.h"

enum { CAPACITY = 8 << 20, SAMPLES = 1000, SAMPLE_SIZE = 1000, DICTIONARY_SIZE = 16 << 10 };

static char text[CAPACITY], packed[ZSTD_COMPRESSBOUND(CAPACITY)], unpacked[CAPACITY];

static size_t checked(size_t result) {
  require(!ZSTD_isError(result), ZSTD_getErrorName(result));
  return result;
}

static void round_trip(size_t size, int level) {
  char name[32];
  size_t packed_size, unpacked_size;
  snprintf(name, sizeof name, "compress, level %d", level);
  JOB(name, level < 10 ? 5 : 1, packed_size = checked(ZSTD_compress(packed, sizeof packed, text, size, level)), packed,
      packed_size);
  snprintf(name, sizeof name, "decompress, level %d", level);
  JOB(name, 10, unpacked_size = checked(ZSTD_decompress(unpacked, CAPACITY, packed, packed_size)), unpacked, size);
  require(unpacked_size == size && !memcmp(text, unpacked, size), "the round trip changed the text");
}

int main(int argc, char **argv) {
  FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
  require(file != NULL, "name one readable file");
  size_t size = fread(text, 1, CAPACITY, file);
  require(size >= SAMPLES * SAMPLE_SIZE, "the file is too short to train on");

  const int levels[] = {1, 3, 7, 13, 19};
  for (size_t i = 0; i < sizeof levels / sizeof *levels; i++) round_trip(size, levels[i]);

  size_t sizes[SAMPLES], trained;
  for (int i = 0; i < SAMPLES; i++) sizes[i] = SAMPLE_SIZE;
  JOB("train a dictionary", 1, trained = checked(ZDICT_trainFromBuffer(packed, DICTIONARY_SIZE, text, sizes, SAMPLES)),
      packed, trained);
}
