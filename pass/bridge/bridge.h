// The bridge shows Rust what LLVM's C API lacks. It decides nothing. `src/llvm/ffi.rs` declares the same functions.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/IR/PassManager.h"

// One run of the pass over one function.
struct Host {
  llvm::Function &function;
  llvm::FunctionAnalysisManager &analyses;
  unsigned speed_level;

  template <class Analysis> auto &get() { return analyses.getResult<Analysis>(function); }
};

// Borrowed UTF-8.
struct Text {
  const char *bytes;
  size_t length;

  Text(llvm::StringRef text) : bytes(text.data()), length(text.size()) {}
  llvm::StringRef ref() const { return {bytes, length}; }
};

// Appends to a Rust `Vec` of pointers, and to a Rust `String`.
extern "C" void lanejam_push(void *list, const void *item);
extern "C" void lanejam_append(void *string, Text text);

namespace llvm {
class PassBuilder;
}

// Remembers whether the back end fuses multiplies and adds that the IR does not mark.
void noteOptions(llvm::PassBuilder &builder);

// Remembers which later passes are on. `opt` settles that only when it builds the pipeline.
void noteLaterPasses(llvm::PassBuilder &builder);
