#pragma once

namespace trainlint::probe {

#ifdef __x86_64__
inline constexpr bool kHasStubs = true;
#else
inline constexpr bool kHasStubs = false;
#endif

/// Returns code that calls `handler(symbol)` and then jumps to `target` with the caller's
/// arguments and stack untouched; null when none is left. A stub is never reused.
void* make_stub(const char* symbol, void (*handler)(const char*), void* target);

}  // namespace trainlint::probe
