/* plugin_host load|reload|traps: loads tensorling.dll at run time. The model's path comes from standard input, where no
 * one converts it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tensorling/tensorling.h>
#include <windows.h>
#include <xmmintrin.h>
/* After windows.h. */
#include <tlhelp32.h>

#define CALL(name) ((__typeof__(name)*)(void*)GetProcAddress(library, #name))
#define REQUIRE(condition) require(condition, #condition)

static HMODULE library;
static char path[1024];

static void require(int condition, const char* message) {
  if (condition) return;
  fprintf(stderr, "%s\n", message);
  exit(1);
}

static void check(tl_error* error) { require(!error, CALL(tl_error_message)(error)); }

static int count_threads(void) {
  HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
  THREADENTRY32 entry = {sizeof entry};
  int count = 0;
  for (BOOL more = Thread32First(snapshot, &entry); more; more = Thread32Next(snapshot, &entry)) {
    count += entry.th32OwnerProcessID == GetCurrentProcessId();
  }
  CloseHandle(snapshot);
  return count;
}

static DWORD first_free_slot(void) {
  const DWORD slot = TlsAlloc();
  TlsFree(slot);
  return slot;
}

/* Loads the library, has it throw, runs the model twice and unloads. Returns the threads that there were. */
static int cycle(void) {
  tl_model* model;
  tl_session* session;
  tl_options options = TL_OPTIONS_INIT;
  library = LoadLibraryA("tensorling.dll");
  REQUIRE(library != NULL);
  tl_error* error = CALL(tl_model_load_memory)("nonsense", 8, &model);
  REQUIRE(error != NULL);
  CALL(tl_error_free)(error);

  check(CALL(tl_model_load_file)(path, &model));
  options.threads = 3;
  check(CALL(tl_session_create)(model, &options, &session));
  for (int run = 0; run < 2; ++run) {
    tl_tensor input;
    check(CALL(tl_session_input)(session, 0, &input));
    memset(input.data, 0, input.bytes);
    check(CALL(tl_session_run)(session));
    Sleep(5); /* The workers go to sleep. */
  }
  const int threads = count_threads();
  CALL(tl_session_free)(session);
  CALL(tl_model_free)(model);
  FreeLibrary(library);
  REQUIRE(GetModuleHandleA("tensorling.dll") == NULL);
  return threads;
}

static void reload(void) {
  REQUIRE(cycle() >= 3);
  const DWORD slot = first_free_slot();
  for (int i = 0; i < 30; ++i) cycle();
  REQUIRE(first_free_slot() == slot);
  REQUIRE(count_threads() == 1);
}

/* Invalid operations, division by zero and overflow trap, as in a Delphi program. */
static void traps(void) {
  const unsigned short x87 = 0x1372;
  const unsigned sse = 0x1900;
  unsigned short x87_after;
  __asm__ volatile("fnclex; fldcw %0" : : "m"(x87));
  _mm_setcsr(sse);
  cycle();
  __asm__ volatile("fwait; fnstcw %0" : "=m"(x87_after));
  REQUIRE(x87_after == x87 && (_mm_getcsr() & ~0x3Fu) == sse);
}

int main(int argc, char** argv) {
  REQUIRE(argc == 2 && fgets(path, sizeof path, stdin));
  if (!strcmp(argv[1], "load")) cycle();
  if (!strcmp(argv[1], "reload")) reload();
  if (!strcmp(argv[1], "traps")) traps();
  return 0;
}
