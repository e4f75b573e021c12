/* The elements of string tensors. All zeros is the empty string. */
#ifndef TENSORFLOW_C_TF_TSTRING_H_
#define TENSORFLOW_C_TF_TSTRING_H_

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum TF_TString_Type {
  TF_TSTR_SMALL = 0,  /* Up to 22 bytes, within the struct. */
  TF_TSTR_LARGE = 1,  /* On the library's heap. */
  TF_TSTR_OFFSET = 2, /* At a distance from the struct. */
  TF_TSTR_VIEW = 3,   /* Someone else's bytes. */
  TF_TSTR_TYPE_MASK = 3
} TF_TString_Type;

enum { TF_TString_SmallCapacity = 22 };

/* Each `size` is four times the length, plus the type. */
typedef struct TF_TString {
  union {
    struct {
      uint8_t size;
      char str[TF_TString_SmallCapacity + 1];
    } smll;
    struct {
      size_t size;
      size_t cap;
      char* ptr;
    } large;
    struct {
      uint32_t size;
      uint32_t offset;
      uint32_t count;
    } offset;
    struct {
      size_t size;
      const char* ptr;
    } view;
    struct {
      uint8_t raw[24];
    } raw;
  } u;
} TF_TString;

TF_CAPI_EXPORT void TF_StringInit(TF_TString* text);
/* If memory runs out, `to` becomes empty. */
TF_CAPI_EXPORT void TF_StringCopy(TF_TString* to, const char* from, size_t size);
TF_CAPI_EXPORT void TF_StringAssignView(TF_TString* to, const char* from, size_t size);
TF_CAPI_EXPORT const char* TF_StringGetDataPointer(const TF_TString* text);
TF_CAPI_EXPORT TF_TString_Type TF_StringGetType(const TF_TString* text);
TF_CAPI_EXPORT size_t TF_StringGetSize(const TF_TString* text);
TF_CAPI_EXPORT size_t TF_StringGetCapacity(const TF_TString* text);
/* Leaves it empty. */
TF_CAPI_EXPORT void TF_StringDealloc(TF_TString* text);

/* Tensorling's own. Makes the string own `size` bytes and room for `capacity`, and keeps those that it had. Gives the
 * bytes; or null, with nothing changed, if memory runs out. */
TF_CAPI_EXPORT char* Tensorling_StringResize(TF_TString* text, size_t size, size_t capacity);

/* These allocate through the library, since on Windows a program may have a heap of its own. */
#define TF_TSTRING_INLINE static __inline

TF_TSTRING_INLINE void TF_TString_Init(TF_TString* text) { memset(text, 0, sizeof(*text)); }
TF_TSTRING_INLINE void TF_TString_Dealloc(TF_TString* text) { TF_StringDealloc(text); }
TF_TSTRING_INLINE TF_TString_Type TF_TString_GetType(const TF_TString* text) { return TF_StringGetType(text); }
TF_TSTRING_INLINE size_t TF_TString_GetSize(const TF_TString* text) { return TF_StringGetSize(text); }
TF_TSTRING_INLINE size_t TF_TString_GetCapacity(const TF_TString* text) { return TF_StringGetCapacity(text); }
TF_TSTRING_INLINE const char* TF_TString_GetDataPointer(const TF_TString* text) {
  return TF_StringGetDataPointer(text);
}

TF_TSTRING_INLINE char* TF_TString_ResizeUninitialized(TF_TString* text, size_t size) {
  return Tensorling_StringResize(text, size, size);
}

TF_TSTRING_INLINE char* TF_TString_GetMutableDataPointer(TF_TString* text) {
  return Tensorling_StringResize(text, TF_StringGetSize(text), 0);
}

TF_TSTRING_INLINE void TF_TString_Reserve(TF_TString* text, size_t capacity) {
  Tensorling_StringResize(text, TF_StringGetSize(text), capacity);
}

TF_TSTRING_INLINE void TF_TString_ReserveAmortized(TF_TString* text, size_t capacity) {
  const size_t had = TF_StringGetCapacity(text);
  if (capacity > had) TF_TString_Reserve(text, capacity > 2 * had ? capacity : 2 * had);
}

TF_TSTRING_INLINE char* TF_TString_Resize(TF_TString* text, size_t size, char fill) {
  const size_t had = TF_StringGetSize(text);
  char* bytes = TF_TString_ResizeUninitialized(text, size);
  if (bytes && size > had) memset(bytes + had, fill, size - had);
  return bytes;
}

TF_TSTRING_INLINE void TF_TString_Copy(TF_TString* to, const char* from, size_t size) { TF_StringCopy(to, from, size); }

TF_TSTRING_INLINE void TF_TString_AssignView(TF_TString* to, const char* from, size_t size) {
  TF_StringAssignView(to, from, size);
}

/* `from` must not lie within `to`. */
TF_TSTRING_INLINE void TF_TString_AppendN(TF_TString* to, const char* from, size_t size) {
  const size_t had = TF_StringGetSize(to);
  char* bytes;
  TF_TString_ReserveAmortized(to, had + size);
  bytes = TF_TString_ResizeUninitialized(to, had + size);
  if (bytes && size > 0) memcpy(bytes + had, from, size);
}

TF_TSTRING_INLINE void TF_TString_Append(TF_TString* to, const TF_TString* from) {
  const size_t size = TF_StringGetSize(from);
  TF_TString_ReserveAmortized(to, TF_StringGetSize(to) + size); /* First, since it may move the bytes of `from`. */
  TF_TString_AppendN(to, TF_StringGetDataPointer(from), size);
}

TF_TSTRING_INLINE void TF_TString_Assign(TF_TString* to, const TF_TString* from) {
  const TF_TString_Type type = TF_StringGetType(from);
  if (to == from) return;
  if (type == TF_TSTR_SMALL || type == TF_TSTR_LARGE) {
    TF_StringCopy(to, TF_StringGetDataPointer(from), TF_StringGetSize(from));
  } else {
    TF_StringAssignView(to, TF_StringGetDataPointer(from), TF_StringGetSize(from));
  }
}

TF_TSTRING_INLINE void TF_TString_Move(TF_TString* to, TF_TString* from) {
  if (to != from && TF_StringGetType(from) == TF_TSTR_LARGE) {
    TF_StringDealloc(to);
    *to = *from;
    TF_TString_Init(from);
  } else {
    TF_TString_Assign(to, from);
  }
}

#undef TF_TSTRING_INLINE

#ifdef __cplusplus
}
#endif

#endif
