/* What the header-only C++ API needs beyond TensorFlow's C API. Buffers to be filled must be empty. */
#ifndef TENSORFLOW_C_TENSORLING_EXTENSIONS_H_
#define TENSORFLOW_C_TENSORLING_EXTENSIONS_H_

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_experimental.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Files, by UTF-8 paths. One that is not there gives TF_NOT_FOUND. ---- */

/* A graph that is imported from `contents` shares those bytes. */
TF_CAPI_EXPORT void Tensorling_ReadFile(const char* path, TF_Buffer* contents, TF_Status* status);
TF_CAPI_EXPORT void Tensorling_WriteFile(const char* path, const void* contents, size_t length, TF_Status* status);
/* `size` and `is_folder` may be null. */
TF_CAPI_EXPORT void Tensorling_StatFile(const char* path, uint64_t* size, unsigned char* is_folder, TF_Status* status);
/* The names, sorted, each followed by a NUL. */
TF_CAPI_EXPORT void Tensorling_ListFolder(const char* path, TF_Buffer* names, TF_Status* status);

/* ---- Protocol buffers. `message` names the type: "GraphDef", "MetaGraphDef", "NodeDef", "ConfigProto" ---- */

TF_CAPI_EXPORT void Tensorling_BinaryFromText(const char* message, const char* text, size_t length, TF_Buffer* binary,
                                              TF_Status* status);
TF_CAPI_EXPORT void Tensorling_TextFromBinary(const char* message, const void* binary, size_t length, TF_Buffer* text,
                                              TF_Status* status);

/* ---- Graphs and sessions ---- */

/* Says that the program itself built this node of the GraphDef, as if by TF_NewOperation. Only such a node may name a
 * file for ReadFile. */
TF_CAPI_EXPORT void Tensorling_ImportGraphDefOptionsTrustNode(TF_ImportGraphDefOptions* options, const char* name);
/* Lets imported nodes read nodes that the graph has already, by name, as Session::Extend does. */
TF_CAPI_EXPORT void Tensorling_ImportGraphDefOptionsSetExtend(TF_ImportGraphDefOptions* options, unsigned char enable);

/* TF_SessionRun by names, such as "input" or "split:1". The error for an unknown one gives the near ones. */
TF_CAPI_EXPORT void Tensorling_SessionRun(TF_Session* session, const TF_Buffer* run_options, const char* const* feeds,
                                          TF_Tensor* const* feed_values, int num_feeds, const char* const* fetches,
                                          TF_Tensor** fetch_values, int num_fetches, const char* const* targets,
                                          int num_targets, TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif
