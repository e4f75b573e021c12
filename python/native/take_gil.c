/* Python before 3.14 ends a daemon thread that asks for the GIL while the process exits. On POSIX that unwinds the
 * thread's stack, and our destructors would run without the GIL. So the thread is parked instead, as later Pythons do.
 * It is C, where such a handler needs no unwinder. */
#include <Python.h>

#ifdef _WIN32
void tensorling_take_gil(PyThreadState* state) { PyEval_RestoreThread(state); }
#else
#include <pthread.h>
#include <unistd.h>

static void Park(void* unused) {
  (void)unused;
  for (;;) pause();
}

void tensorling_take_gil(PyThreadState* state) {
  pthread_cleanup_push(Park, NULL);
  PyEval_RestoreThread(state);
  pthread_cleanup_pop(0);
}
#endif
