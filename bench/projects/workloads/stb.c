// Encodes, decodes, compresses and resizes one picture and a batch of icons.
#include <math.h>
#include <stb_dxt.h>
#include <stb_image.h>
#include <stb_image_resize.h>
#include <stb_image_write.h>
#include <stddef.h>

#include "workload.h"

enum { MOST_PICTURES = 16, CAPACITY = 8 << 20 };

typedef struct {
  int width, height, count, runs;
  unsigned char *rgb[MOST_PICTURES], *rgba[MOST_PICTURES];
} Batch;

// The results for all pictures of a batch, one after the other.
typedef struct {
  size_t size, ends[MOST_PICTURES];
  unsigned char bytes[CAPACITY];
} Buffer;

// `setting` is a quality, a mode or a scale.
typedef void Call(const Batch *batch, int picture, int setting);

static Buffer out, files;

// Smooth shades, sharp edges and a little noise, as in a photograph.
static unsigned char shade(int x, int y, int channel) {
  double waves = 50 * sin(0.021 * x + channel) * cos(0.017 * y) + 20 * sin(0.13 * (x + 2 * y) + 2 * channel);
  return 100 + waves + 50 * ((x / 37 + y / 29) % 2) + 12 * drand48();
}

static unsigned char *photograph(int width, int height, int channels, int left) {
  unsigned char *pixels = malloc(width * height * channels);
  for (int i = 0; i < width * height * channels; i++)
    pixels[i] = shade(left + i / channels % width, i / channels / width, i % channels);
  return pixels;
}

static unsigned char *reserve(size_t size) {
  require(out.size + size <= CAPACITY, "the buffer is full");
  out.size += size;
  return out.bytes + out.size - size;
}

static void append(void *unused, void *bytes, int size) { memcpy(reserve(size), bytes, size); }

static void encode_jpeg(const Batch *batch, int picture, int quality) {
  stbi_write_jpg_to_func(append, NULL, batch->width, batch->height, 3, batch->rgb[picture], quality);
}

static void encode_png(const Batch *batch, int picture, int unused) {
  stbi_write_png_to_func(append, NULL, batch->width, batch->height, 3, batch->rgb[picture], 0);
}

static void decode(const Batch *batch, int picture, int channels) {
  size_t start = picture ? files.ends[picture - 1] : 0;
  int width, height;
  void *pixels = stbi_load_from_memory(files.bytes + start, files.ends[picture] - start, &width, &height, NULL, channels);
  require(pixels != NULL, "cannot decode");
  append(NULL, pixels, width * height * channels);
  stbi_image_free(pixels);
}

static void compress_blocks(const Batch *batch, int picture, int has_alpha, int mode) {
  unsigned char block[4][16];
  for (int y = 0; y < batch->height; y += 4)
    for (int x = 0; x < batch->width; x += 4) {
      for (int row = 0; row < 4; row++) memcpy(block[row], batch->rgba[picture] + 4 * ((y + row) * batch->width + x), 16);
      stb_compress_dxt_block(reserve(has_alpha ? 16 : 8), (unsigned char *)block, has_alpha, mode);
    }
}

static void dxt1(const Batch *batch, int picture, int mode) { compress_blocks(batch, picture, 0, mode); }
static void dxt5(const Batch *batch, int picture, int mode) { compress_blocks(batch, picture, 1, mode); }

static void resize_rgb(const Batch *batch, int picture, int percent) {
  int width = batch->width * percent / 100, height = batch->height * percent / 100;
  unsigned char *resized = reserve(3 * width * height);
  stbir_resize_uint8(batch->rgb[picture], batch->width, batch->height, 0, resized, width, height, 0, 3);
}

static void resize_srgba(const Batch *batch, int picture, int percent) {
  int width = batch->width * percent / 100, height = batch->height * percent / 100;
  unsigned char *resized = reserve(4 * width * height);
  stbir_resize_uint8_srgb(batch->rgba[picture], batch->width, batch->height, 0, resized, width, height, 0, 4, 3, 0);
}

static void call_on_all(const Batch *batch, Call *call, int setting) {
  out.size = 0;
  for (int picture = 0; picture < batch->count; picture++) {
    call(batch, picture, setting);
    out.ends[picture] = out.size;
  }
}

static const struct {
  const char *name;
  Call *call;
  int setting;
  // What writes the files that `call` decodes.
  Call *encoder;
  int quality;
} jobs[] = {
    {"encode JPEG, quality 85", encode_jpeg, 85},
    {"encode JPEG, quality 95", encode_jpeg, 95},
    {"decode JPEG, quality 85, to RGB", decode, 3, encode_jpeg, 85},
    {"decode JPEG, quality 95, to RGBA", decode, 4, encode_jpeg, 95},
    {"encode PNG", encode_png},
    {"decode PNG to RGBA", decode, 4, encode_png},
    {"DXT1", dxt1, STB_DXT_NORMAL},
    {"DXT5, high quality", dxt5, STB_DXT_HIGHQUAL},
    {"resize RGB to 40%", resize_rgb, 40},
    {"resize RGB to 150%", resize_rgb, 150},
    {"resize sRGB with alpha to 50%", resize_srgba, 50},
};

static void run_jobs(Batch batch) {
  for (int picture = 0; picture < batch.count; picture++) {
    batch.rgb[picture] = photograph(batch.width, batch.height, 3, picture * batch.width);
    batch.rgba[picture] = photograph(batch.width, batch.height, 4, picture * batch.width);
  }
  for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
    char name[80];
    snprintf(name, sizeof name, "%s, %d of %dx%d", jobs[i].name, batch.count, batch.width, batch.height);
    if (!is_chosen(name)) continue;
    if (jobs[i].encoder) {
      call_on_all(&batch, jobs[i].encoder, jobs[i].quality);
      memcpy(&files, &out, offsetof(Buffer, bytes) + out.size);
    }
    JOB(name, batch.runs, call_on_all(&batch, jobs[i].call, jobs[i].setting), out.bytes, out.size);
  }
}

int main(void) {
  run_jobs((Batch){.width = 640, .height = 480, .count = 1, .runs = 4});
  run_jobs((Batch){.width = 32, .height = 32, .count = MOST_PICTURES, .runs = 8});
}
