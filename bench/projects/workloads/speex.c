// Half a second of sound, resampled between the usual rates in the blocks of a call, a player or a file converter.
#include <math.h>
#include <speex_resampler.h>

#include "workload.h"

enum { SAMPLES = 2 * 48000 };

typedef struct {
  const char *name;
  int from, to, quality, channels, block_frames, is_float;
} Stream;

static const Stream streams[] = {
    {"48 to 16 kHz, quality 3, mono int16, 10 ms", 48000, 16000, 3, 1, 480, 0},
    {"16 to 48 kHz, quality 3, mono int16, 20 ms", 16000, 48000, 3, 1, 320, 0},
    {"8 to 16 kHz, quality 0, mono int16, 10 ms", 8000, 16000, 0, 1, 80, 0},
    {"44.1 to 48 kHz, quality 1, stereo float, 64 frames", 44100, 48000, 1, 2, 64, 1},
    {"44.1 to 48 kHz, quality 5, stereo float, 1024 frames", 44100, 48000, 5, 2, 1024, 1},
    {"48 to 44.1 kHz, quality 4, stereo int16, 1024 frames", 48000, 44100, 4, 2, 1024, 0},
    {"96 to 48 kHz, quality 10, stereo float, 4096 frames", 96000, 48000, 10, 2, 4096, 1},
    {"44.1 to 48 kHz, quality 10, stereo float, 4096 frames", 44100, 48000, 10, 2, 4096, 1},
};

static float floats[SAMPLES];
static short shorts[SAMPLES];
static union {
  float floats[SAMPLES];
  short shorts[SAMPLES];
} out;

static void resample(SpeexResamplerState *state, const Stream *stream) {
  speex_resampler_reset_mem(state);
  int written = 0;
  for (int frame = 0; frame + stream->block_frames <= stream->from / 2; frame += stream->block_frames) {
    int read = frame * stream->channels;
    unsigned frames = stream->block_frames;
    unsigned room = (SAMPLES - written) / stream->channels;
    if (stream->is_float)
      speex_resampler_process_interleaved_float(state, floats + read, &frames, out.floats + written, &room);
    else
      speex_resampler_process_interleaved_int(state, shorts + read, &frames, out.shorts + written, &room);
    written += room * stream->channels;
  }
}

int main(void) {
  for (int i = 0; i < SAMPLES; i++) {
    floats[i] = 0.4 * sin(0.03 * i) + 0.2 * sin(0.41 * i) + 0.1 * (drand48() - 0.5);
    shorts[i] = 32767 * floats[i];
  }
  for (const Stream *stream = streams; stream < streams + sizeof streams / sizeof *streams; stream++) {
    SpeexResamplerState *state = speex_resampler_init(stream->channels, stream->from, stream->to, stream->quality, NULL);
    require(state != NULL, "cannot make a resampler");
    memset(&out, 0, sizeof out);
    CALL_JOB(stream->name, 8, resample(state, stream), &out, sizeof out);
    speex_resampler_destroy(state);
  }
}
