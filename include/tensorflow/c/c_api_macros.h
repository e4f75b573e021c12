/* Macros of TensorFlow's C API, as Tensorling implements it. */
#ifndef TENSORFLOW_C_C_API_MACROS_H_
#define TENSORFLOW_C_C_API_MACROS_H_

#if defined(__GNUC__) && !defined(_WIN32)
#define TF_CAPI_EXPORT __attribute__((visibility("default")))
#else
#define TF_CAPI_EXPORT
#endif

#ifndef TF_Bool
#define TF_Bool unsigned char
#endif

#endif
