// Mends faults of MinGW's runtime when it is linked into a DLL. Each DLL gets this file; no program needs it.
#include <windows.h>

#include <atomic>
#include <cstring>

// The runtime takes thread-local slots and never returns them, and aborts when the process has none left: after about
// a thousand loads. So the linker sends its calls here (see cmake/SharedLibrary.cmake), and unloading frees the slots.
#ifdef _WIN64
#define TL_IMPORT_OF_TLS_ALLOC(prefix) asm(prefix "__imp_TlsAlloc")
#else
#define TL_IMPORT_OF_TLS_ALLOC(prefix) asm("_" prefix "_imp__TlsAlloc@0")
#endif

extern decltype(&TlsAlloc) system_tls_alloc TL_IMPORT_OF_TLS_ALLOC("__real_");
extern decltype(&TlsAlloc) wrapped_tls_alloc TL_IMPORT_OF_TLS_ALLOC("__wrap_");

namespace __gnu_cxx {
void __freeres() noexcept;  // Frees the memory that libstdc++ sets aside for exceptions.
}

namespace {

constexpr int kMostSlots = 8;
DWORD slots[kMostSlots];
std::atomic<int> slot_count;

DWORD WINAPI TakeSlot() {
  const DWORD slot = system_tls_alloc();
  if (const int index = slot_count++; index < kMostSlots) slots[index] = slot;
  return slot;
}

// The lowest priority runs last.
__attribute__((destructor(101))) void ReturnResources() {
  __gnu_cxx::__freeres();
  for (int i = 0; i < slot_count && i < kMostSlots; ++i) TlsFree(slots[i]);
}

}  // namespace

decltype(&TlsAlloc) wrapped_tls_alloc = TakeSlot;

#if !defined(_WIN64) && !defined(__USING_SJLJ_EXCEPTIONS__)

// If the host has loaded libgcc's DLL, as Qt does, the start-up code gives our unwind tables to that, and not to the
// unwinder that is linked in here. The first exception would then end the process.
extern "C" {
extern IMAGE_DOS_HEADER __ImageBase;
void __register_frame_info(const void* tables, void* record);
void* __deregister_frame_info(const void* tables);
}

namespace {

const void* registered_tables = nullptr;

__attribute__((constructor(101))) void RegisterTables() {
  if (GetModuleHandleA("libgcc_s_dw2-1.dll") == nullptr) return;
  const auto* image = reinterpret_cast<const char*>(&__ImageBase);
  const auto* headers = reinterpret_cast<const IMAGE_NT_HEADERS*>(image + __ImageBase.e_lfanew);
  const IMAGE_SECTION_HEADER* sections = IMAGE_FIRST_SECTION(headers);
  for (int i = 0; i < headers->FileHeader.NumberOfSections; ++i) {
    if (std::memcmp(sections[i].Name, ".eh_frame", IMAGE_SIZEOF_SHORT_NAME) != 0) continue;
    static void* record[16];  // Larger than libgcc's `struct object`.
    registered_tables = image + sections[i].VirtualAddress;
    __register_frame_info(registered_tables, record);
  }
}

__attribute__((destructor(102))) void DeregisterTables() {
  if (registered_tables != nullptr) __deregister_frame_info(registered_tables);
}

}  // namespace

#endif
