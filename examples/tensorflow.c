/* TensorFlow's C API: runs a frozen graph from its placeholder to its last operation, on a constant input. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tensorflow/c/c_api.h>

enum { kMaxRank = 8 };

static void check(const TF_Status* status) {
  if (TF_GetCode(status) == TF_OK) return;
  fprintf(stderr, "%s\n", TF_Message(status));
  exit(1);
}

static TF_Graph* load(const char* path, TF_Status* status) {
  TF_Graph* graph = TF_NewGraph();
  TF_ImportGraphDefOptions* options = TF_NewImportGraphDefOptions();
  TF_Buffer graph_def = {NULL, 0, NULL};
  FILE* file = fopen(path, "rb");
  const long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  void* bytes = size > 0 ? malloc((size_t)size) : NULL;
  if (!bytes) {
    fprintf(stderr, "cannot read %s\n", path);
    exit(1);
  }
  rewind(file);
  graph_def.data = bytes;
  graph_def.length = fread(bytes, 1, (size_t)size, file);
  fclose(file);

  TF_GraphImportGraphDef(graph, &graph_def, options, status);
  check(status);
  TF_DeleteImportGraphDefOptions(options);
  free(bytes);
  return graph;
}

/* An unknown size, such as that of the batch, becomes 1. */
static TF_Tensor* make_input(TF_Graph* graph, TF_Output input, TF_Status* status) {
  int64_t dims[kMaxRank];
  const int rank = TF_GraphGetTensorNumDims(graph, input, status);
  size_t count = 1, i;
  TF_Tensor* tensor;
  int axis;

  TF_GraphGetTensorShape(graph, input, dims, rank < 0 || rank > kMaxRank ? 0 : rank, status);
  check(status);
  for (axis = 0; axis < rank; ++axis) {
    if (dims[axis] < 0) dims[axis] = 1;
    count *= (size_t)dims[axis];
  }
  tensor = TF_AllocateTensor(TF_FLOAT, dims, rank, count * sizeof(float));
  for (i = 0; tensor && i < count; ++i) ((float*)TF_TensorData(tensor))[i] = 0.5f;
  return tensor;
}

int main(int argc, char** argv) {
  TF_Status* status = TF_NewStatus();
  TF_Graph* graph = load(argc > 1 ? argv[1] : "demo/fashion.pb", status);
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Session* session = TF_NewSession(graph, options, status);
  TF_Output input = {NULL, 0}, output = {NULL, 0};
  TF_Operation* operation;
  TF_Tensor *fed, *fetched;
  size_t position = 0;
  int64_t i;
  check(status);

  /* TF_GraphOperationByName finds those whose names you know. */
  while ((operation = TF_GraphNextOperation(graph, &position)) != NULL) {
    if (strcmp(TF_OperationOpType(operation), "Placeholder") == 0) input.oper = operation;
    output.oper = operation;
  }

  fed = make_input(graph, input, status);
  TF_SessionRun(session, NULL, &input, &fed, 1, &output, &fetched, 1, NULL, 0, NULL, status);
  check(status);
  for (i = 0; TF_TensorType(fetched) == TF_FLOAT && i < TF_TensorElementCount(fetched); ++i) {
    printf("%g\n", ((float*)TF_TensorData(fetched))[i]);
  }

  TF_DeleteTensor(fetched);
  TF_DeleteTensor(fed);
  TF_DeleteSession(session, status);
  TF_DeleteSessionOptions(options);
  TF_DeleteGraph(graph);
  TF_DeleteStatus(status);
  return 0;
}
