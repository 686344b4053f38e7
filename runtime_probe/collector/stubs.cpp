#include "runtime_probe/collector/stubs.h"

#include <array>
#include <atomic>
#include <cerrno>
#include <cstddef>

#ifdef __x86_64__

namespace {

// The assembly below repeats these two numbers.
constexpr size_t kStubCount = 8192;
constexpr size_t kStubBytes = 16;

struct Destination {
  const char* symbol;
  void (*handler)(const char*);
  void* target;
};

std::array<Destination, kStubCount> destinations;
std::atomic<size_t> stubs_used;

}  // namespace

extern "C" {

[[gnu::visibility("hidden")]] void trainlint_stubs();

[[gnu::visibility("hidden"), gnu::used]] void* trainlint_enter_stub(unsigned index) noexcept {
  const int saved_errno = errno;
  const Destination& destination = destinations[index];
  destination.handler(destination.symbol);
  errno = saved_errno;
  return destination.target;
}
}

// Each stub loads its index; the shared tail keeps the System V argument registers.
asm(R"(
  .pushsection .text
  .balign 16
  .globl trainlint_stubs
  .hidden trainlint_stubs
trainlint_stubs:
  .cfi_startproc
  .set .Lindex, 0
  .rept 8192
    endbr64
    movl $.Lindex, %r11d
    jmp .Ltail
    .balign 16
    .set .Lindex, .Lindex + 1
  .endr
.Ltail:
  .irp register, rax, rdi, rsi, rdx, rcx, r8, r9
    pushq %\register
    .cfi_adjust_cfa_offset 8
  .endr
  subq $128, %rsp
  .cfi_adjust_cfa_offset 128
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\n, 16 * \n(%rsp)
  .endr
  movl %r11d, %edi
  call trainlint_enter_stub
  movq %rax, %r11
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups 16 * \n(%rsp), %xmm\n
  .endr
  addq $128, %rsp
  .cfi_adjust_cfa_offset -128
  .irp register, r9, r8, rcx, rdx, rsi, rdi, rax
    popq %\register
    .cfi_adjust_cfa_offset -8
  .endr
  jmp *%r11
  .cfi_endproc
  .popsection
)");

void* trainlint::probe::make_stub(const char* symbol, void (*handler)(const char*), void* target) {
  const size_t index = stubs_used++;
  if (index >= kStubCount) {
    return nullptr;
  }
  destinations[index] = {symbol, handler, target};
  return reinterpret_cast<char*>(&trainlint_stubs) + (index * kStubBytes);
}

#else

void* trainlint::probe::make_stub(const char*, void (*)(const char*), void*) { return nullptr; }

#endif
