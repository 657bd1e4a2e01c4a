// What differs between LLVM 21, 22 and 23. The one other difference is in `PluginInfo`, in `src/llvm/entry.rs`.
#pragma once

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Passes/OptimizationLevel.h"
#include "llvm/TargetParser/Triple.h"

namespace versions {

using namespace llvm;

constexpr unsigned PLUGIN_API = LLVM_VERSION_MAJOR == 21 ? 1 : 2;

// 2 or 3, or less if the level is not for speed.
inline unsigned speedLevel(OptimizationLevel level) {
#if LLVM_VERSION_MAJOR <= 22
  // `OptimizationLevel::O2` is a data symbol, and a host without it would fail before the version check.
  return level.getSizeLevel() == 0 ? level.getSpeedupLevel() : 0;
#else
  return level == OptimizationLevel::O3 ? 3 : level == OptimizationLevel::O2 ? 2 : 0;
#endif
}

// A triple, as the factories of a `Target` take it.
inline const auto &forTarget(const Triple &triple) {
#if LLVM_VERSION_MAJOR == 21
  return triple.str();
#else
  return triple;
#endif
}

inline void findDebugRecords(Value *value, SmallVectorImpl<DbgVariableRecord *> &records) {
#if LLVM_VERSION_MAJOR == 21
  SmallVector<DbgVariableIntrinsic *> unused;
  findDbgUsers(unused, value, &records);
#else
  findDbgUsers(value, records);
#endif
}

// Turns the arguments that an intrinsic takes in LLVM 22 into those that it takes in this version.
inline void adaptArguments([[maybe_unused]] IRBuilderBase &builder, [[maybe_unused]] Intrinsic::ID intrinsic,
                           [[maybe_unused]] SmallVectorImpl<Value *> &arguments) {
#if LLVM_VERSION_MAJOR == 21
  // The alignment follows the address. Later versions take an address without an `align` attribute to have 1.
  if (intrinsic == Intrinsic::masked_load || intrinsic == Intrinsic::masked_gather)
    arguments.insert(arguments.begin() + 1, builder.getInt32(1));
  if (intrinsic == Intrinsic::masked_store || intrinsic == Intrinsic::masked_scatter)
    arguments.insert(arguments.begin() + 2, builder.getInt32(1));
#endif
}

} // namespace versions
