/* Python before 3.14 ends a daemon thread that asks for the GIL while the process exits, as any Python code may. On
 * POSIX that unwinds the thread's stack, and our destructors would run without the GIL. So the thread is parked
 * instead, as later Pythons do. It is C, where such a handler needs no unwinder. */
#include <Python.h>

#ifdef _WIN32
#define PARKED_IF_ENDED(statement) statement
#else
#include <pthread.h>
#include <unistd.h>

static void Park(void* unused) {
  (void)unused;
  for (;;) pause();
}

#define PARKED_IF_ENDED(statement)  \
  pthread_cleanup_push(Park, NULL); \
  statement;                        \
  pthread_cleanup_pop(0)
#endif

void tensorling_take_gil(PyThreadState* state) { PARKED_IF_ENDED(PyEval_RestoreThread(state)); }

PyObject* tensorling_call(PyObject* function, PyObject* arguments) {
  PyObject* volatile result = NULL;
  PARKED_IF_ENDED(result = PyObject_CallObject(function, arguments));
  return result;
}
