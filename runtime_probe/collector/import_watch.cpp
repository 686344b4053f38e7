#include "runtime_probe/collector/import_watch.h"

#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <map>

#include "runtime_probe/collector/stubs.h"

namespace trainlint::probe {
namespace {

struct Import {
  const char* symbol;
  void** slot;
};

template <typename T>
T* at_address(uintptr_t address) {
  return reinterpret_cast<T*>(address);
}

std::map<int64_t, uintptr_t> dynamic_entries(const Module& module) {
  std::map<int64_t, uintptr_t> entries;
  for (const auto& segment : module.segments) {
    if (segment.p_type == PT_DYNAMIC) {
      for (const auto* entry = at_address<const Elf64_Dyn>(module.bias + segment.p_vaddr);
           entry->d_tag != DT_NULL; ++entry) {
        entries[entry->d_tag] = entry->d_un.d_val;
      }
    }
  }
  return entries;
}

std::vector<Import> imported_functions(const Module& module) {
  auto entries = dynamic_entries(module);
  // The loader relocates these addresses only where the dynamic segment is writable.
  const auto address = [&](int64_t tag) {
    return entries[tag] < module.bias ? entries[tag] + module.bias : entries[tag];
  };
  const auto* symbols = at_address<const Elf64_Sym>(address(DT_SYMTAB));
  const auto* names = at_address<const char>(address(DT_STRTAB));
  std::vector<Import> imports;
  for (const auto& [table, size] : {std::pair{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}}) {
    for (const Elf64_Rela& relocation : std::span(at_address<const Elf64_Rela>(address(table)),
                                                  entries[size] / sizeof(Elf64_Rela))) {
      const auto type = ELF64_R_TYPE(relocation.r_info);
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      const bool is_call = type == R_X86_64_JUMP_SLOT || type == R_AARCH64_JUMP_SLOT ||
                           (type == R_X86_64_GLOB_DAT && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC);
      if (is_call && symbol.st_shndx == SHN_UNDEF) {
        imports.push_back(
            {names + symbol.st_name, at_address<void*>(module.bias + relocation.r_offset)});
      }
    }
  }
  return imports;
}

uintptr_t page_of(uintptr_t address) { return address - (address % getpagesize()); }

bool is_read_only(const Module& module, void** slot) {
  const uintptr_t page = page_of(reinterpret_cast<uintptr_t>(slot));
  return std::ranges::any_of(module.segments, [&](const auto& segment) {
    const uintptr_t begin = module.bias + segment.p_vaddr;
    return segment.p_type == PT_GNU_RELRO && page_of(begin) <= page &&
           page < page_of(begin + segment.p_memsz);
  });
}

bool write_slot(void** slot, void* value, bool read_only) {
  void* page = at_address<void>(page_of(reinterpret_cast<uintptr_t>(slot)));
  if (read_only && mprotect(page, getpagesize(), PROT_READ | PROT_WRITE) != 0) {
    return false;
  }
  std::atomic_ref(*slot).store(value);
  if (read_only) {
    mprotect(page, getpagesize(), PROT_READ);
  }
  return true;
}

/// A slot that is not bound yet points back into its module, and binding would undo the patch.
void* target_of(const Module& module, const Import& import) {
  void* target = *import.slot;
  if (module.contains(target)) {
    target = dlsym(RTLD_DEFAULT, import.symbol);
  }
  return module.contains(target) ? nullptr : target;
}

}  // namespace

bool ImportWatch::start(std::span<const Module> modules, Filter filter, Handler handler) {
  if (!kHasStubs) {
    return false;
  }
  bool complete = true;
  for (const Module& module : modules) {
    for (const Import& import : imported_functions(module)) {
      void* target = filter(import.symbol) ? target_of(module, import) : nullptr;
      if (target == nullptr) {
        continue;
      }
      const Patch patch{import.slot, *import.slot, is_read_only(module, import.slot)};
      void* stub = make_stub(import.symbol, handler, target);
      if (stub != nullptr && write_slot(patch.slot, stub, patch.read_only)) {
        patches_.push_back(patch);
      } else {
        complete = false;
      }
    }
  }
  return complete;
}

void ImportWatch::stop() {
  for (; !patches_.empty(); patches_.pop_back()) {
    const Patch& patch = patches_.back();
    write_slot(patch.slot, patch.original, patch.read_only);
  }
}

bool imports_any(std::span<const Module> modules, ImportWatch::Filter filter) {
  return std::ranges::any_of(modules, [&](const Module& module) {
    return std::ranges::any_of(imported_functions(module), filter, &Import::symbol);
  });
}

}  // namespace trainlint::probe
