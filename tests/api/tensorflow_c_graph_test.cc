// Tensors, strings and graphs in TensorFlow's C API.
#include <cstring>

#include "tensorflow_c_fixture.h"

namespace {

constexpr const char* kNegation = R"(
  node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
  node { name: "y" op: "Neg" input: "x" attr { key: "T" value { type: DT_FLOAT } } })";

void Count(void* /*data*/, size_t /*length*/, void* calls) { ++*static_cast<int*>(calls); }

TEST_F(TensorFlowC, ADeallocatorIsCalledOnceWhenTheDataIsDoneWith) {
  alignas(64) float data[5] = {1, 2, 3, 4, 5};
  const int64_t dims[] = {2, 2};
  int calls = 0;
  TF_Tensor* shared = TF_NewTensor(TF_FLOAT, dims, 2, data, 16, Count, &calls);
  EXPECT_EQ(TF_TensorData(shared), data);
  EXPECT_EQ(TF_TensorMaybeMove(shared), nullptr);
  TensorPointer cast = MakeFloats({});
  TF_TensorBitcastFrom(shared, TF_DOUBLE, cast.get(), dims, 2, status);
  EXPECT_TRUE(Gave(TF_INVALID_ARGUMENT, "float32[2, 2]"));
  TF_TensorBitcastFrom(shared, TF_DOUBLE, cast.get(), dims, 1, status);
  TF_DeleteTensor(shared);
  EXPECT_EQ(calls, 0);
  cast = nullptr;
  EXPECT_EQ(calls, 1);

  const TensorPointer copied = Own(TF_NewTensor(TF_FLOAT, dims, 2, data + 1, 16, Count, &calls));
  EXPECT_EQ(calls, 2);
  EXPECT_TRUE(TF_TensorIsAligned(copied.get()));
  EXPECT_EQ(ElementsOf(copied), Floats({2, 3, 4, 5}));
  EXPECT_EQ(TF_NewTensor(TF_FLOAT, dims, 2, data, 15, Count, &calls), nullptr);
  EXPECT_EQ(calls, 3);
  const int64_t wild[] = {int64_t{1} << 62, 4, -1};
  for (const int rank : {-1, 1, 2, 3}) EXPECT_EQ(TF_AllocateTensor(TF_FLOAT, wild, rank, 16), nullptr);
}

TEST_F(TensorFlowC, StringsHaveUpstreamsLayout) {
  static_assert(sizeof(TF_TString) == 24);
  TF_TString text;
  TF_TString_Init(&text);
  std::string expected;
  for (int size = 1; size < 70; ++size) {
    expected += static_cast<char>(size % 5);
    TF_TString_AppendN(&text, &expected.back(), 1);
    ASSERT_EQ(TextOf(&text), expected);
    ASSERT_EQ(TF_StringGetDataPointer(&text)[size], '\0');
    ASSERT_EQ(size <= 22 ? text.u.smll.size : text.u.large.size, static_cast<size_t>(4 * size + (size > 22)));
  }
  TF_TString_Append(&text, &text);
  EXPECT_EQ(TextOf(&text), expected + expected);
  TF_StringCopy(&text, TF_StringGetDataPointer(&text) + 1, 30);
  EXPECT_EQ(TextOf(&text), expected.substr(1, 30));
  TF_StringAssignView(&text, expected.data(), 3);
  EXPECT_EQ(TF_StringGetDataPointer(&text), expected.data());
  EXPECT_NE(TF_TString_GetMutableDataPointer(&text), expected.data());
  text.u.offset = {2 * 4 + TF_TSTR_OFFSET, 12, 1};
  std::memcpy(text.u.raw.raw + 12, "hi", 2);
  EXPECT_EQ(TextOf(&text), "hi");
}

TEST_F(TensorFlowC, AResultOwnsItsStrings) {
  const std::string expected(40, 'x');
  const TF_Output x = Placeholder("x", {}, TF_STRING);
  const TensorPointer result = Run({{x, MakeText(expected)}}, Add("Identity", "y", {x}));
  EXPECT_EQ(TextOf(Run({{x, MakeText("short")}}, Named("y"))), "short");
  EXPECT_EQ(TextOf(result), expected);
}

TEST_F(TensorFlowC, AttributesFollowFromInputs) {
  const TF_Output x = Placeholder("x");
  const TF_Output axis = Const("axis", MakeTensor<int32_t>(TF_INT32, {}, {0}));
  const TF_Output joined = Add("ConcatV2", "joined", {}, [&](TF_OperationDescription* description) {
    const TF_Output parts[] = {x, x, x};
    TF_AddInputList(description, parts, 3);
    TF_AddInput(description, axis);
    TF_AddControlInput(description, axis.oper);
  });
  ASSERT_TRUE(Gave(TF_OK));
  int64_t count = 0;
  TF_OperationGetAttrInt(joined.oper, "N", &count, status);
  EXPECT_EQ(count, 3);
  EXPECT_EQ(TF_OperationInputListLength(joined.oper, "values", status), 3);
  EXPECT_EQ(TF_OperationInputType({joined.oper, 3}), TF_INT32);
  EXPECT_EQ(TF_OperationOutputType(Add("ArgMax", "best", {x, axis})), TF_INT64);
  TF_Input consumers[2];
  EXPECT_EQ(TF_OperationOutputConsumers(x, consumers, 2), 4);
  EXPECT_EQ(consumers[1].oper, joined.oper);
  EXPECT_EQ(consumers[1].index, 1);
  EXPECT_EQ(TF_OperationNumControlOutputs(axis.oper), 1);
  EXPECT_EQ(ElementsOf(Run({{x, MakeFloats({7})}}, joined)), Floats({7, 7, 7}));
}

TEST_F(TensorFlowC, AFaultyOperationIsNamedAndNotAdded) {
  const TF_Output x = Placeholder("x");
  const TF_Output n = Placeholder("n", {}, TF_INT32);
  const auto refused = [&](TF_Output added, const char* words) {
    EXPECT_EQ(added.oper, nullptr);
    EXPECT_TRUE(Gave(TF_INVALID_ARGUMENT, words));
  };
  refused(Add("Mul", "y", {x, n}), R"(node "y" (Mul): the input "y" is int32, expected float)");
  refused(Add("Mul", "y", {x}), "\"y\" is missing");
  refused(Add("Neg", "y", {x, x}), "2 inputs, expected 1");
  refused(Add("Cast", "y", {x}), "\"DstT\" is missing");
  refused(Add("Matmul", "y", {x, x}), "MatMul");
  refused(Add("Neg", "x", {x}), "two nodes");
  refused(Add("Neg", "y:1", {x}), "colon");
  refused(Add("Neg", "y", {{x.oper, 1}}), "no output 1");
  refused(Add("Neg", "y", {Named("absent")}), "null");
  EXPECT_EQ(TF_OperationOutputNumConsumers(x), 0);
}

TEST_F(TensorFlowC, AttributesReadBackAsTheyWereSet) {
  const int64_t numbers[] = {-1, 5};
  const int64_t* const shapes[] = {nullptr, numbers};
  const int ranks[] = {-1, 2};
  const void* const texts[] = {"ab", "c"};
  const size_t lengths[] = {2, 1};
  const TensorPointer tensor = MakeTensor<uint8_t>(TF_QUINT8, {2}, {3, 4});
  TF_Operation* operation = Add("NoOp", "n", {}, [&](TF_OperationDescription* description) {
                              TF_SetAttrIntList(description, "_ints", numbers, 2);
                              TF_SetAttrFloat(description, "_float", 0.5F);
                              TF_SetAttrShapeList(description, "_shapes", shapes, ranks, 2);
                              TF_SetAttrStringList(description, "_texts", texts, lengths, 2);
                              TF_SetAttrTensor(description, "_tensor", tensor.get(), status);
                            }).oper;
  ASSERT_EQ(TF_OperationGetNumAttrs(operation), 5);
  const TF_AttrMetadata metadata = TF_OperationGetAttrMetadata(operation, "_texts", status);
  EXPECT_EQ(Dims({metadata.is_list, metadata.list_size, metadata.type, metadata.total_size}),
            Dims({1, 2, TF_ATTR_STRING, 3}));
  EXPECT_EQ(TF_OperationGetAttrMetadata(operation, "_float", status).type, TF_ATTR_FLOAT);
  EXPECT_EQ(TF_OperationGetAttrMetadata(operation, "_tensor", status).type, TF_ATTR_TENSOR);

  Dims storage(2);
  TF_OperationGetAttrIntList(operation, "_ints", storage.data(), 1, status);
  EXPECT_EQ(storage, Dims({-1, 0}));
  int64_t* dims[2];
  int read_ranks[2];
  TF_OperationGetAttrShapeList(operation, "_shapes", dims, read_ranks, 2, storage.data(), 1, status);
  EXPECT_TRUE(Gave(TF_INVALID_ARGUMENT, "do not fit"));
  TF_OperationGetAttrShapeList(operation, "_shapes", dims, read_ranks, 2, storage.data(), 2, status);
  EXPECT_EQ(Dims({read_ranks[0], read_ranks[1], dims[1][0], dims[1][1]}), Dims({-1, 2, -1, 5}));
  char characters[3];
  void* places[2];
  size_t sizes[2];
  TF_OperationGetAttrStringList(operation, "_texts", places, sizes, 2, characters, 3, status);
  EXPECT_EQ(std::string(static_cast<char*>(places[1]), sizes[1]), "c");
  TF_Tensor* read = nullptr;
  TF_OperationGetAttrTensor(operation, "_tensor", &read, status);
  EXPECT_EQ(TF_TensorType(read), TF_QUINT8);
  EXPECT_EQ(ElementsOf<uint8_t>(Own(read)), ElementsOf<uint8_t>(tensor));
  TF_OperationGetAttrInt(operation, "_float", storage.data(), status);
  EXPECT_TRUE(Gave(TF_INVALID_ARGUMENT, "holds a float"));
}

TEST_F(TensorFlowC, ShapesAndConstantsAreKnownBeforeARun) {
  const auto shape_of = [&](TF_Output output) {
    Dims dims(std::max(0, TF_GraphGetTensorNumDims(graph, output, status)));
    TF_GraphGetTensorShape(graph, output, dims.data(), static_cast<int>(dims.size()), status);
    return dims;
  };
  const TF_Output x = Placeholder("x", {-1, 2});
  const TF_Output weights = Const("weights", MakeTensor(TF_FLOAT, {2, 3}, Floats(6, 1)));
  const TF_Output y = Add("MatMul", "y", {x, weights});
  EXPECT_EQ(shape_of(y), Dims({-1, 3}));
  EXPECT_EQ(shape_of(Add("Reshape", "again", {y, Add("Shape", "shape", {y})})), Dims({-1, 3}));
  TF_Tensor* value = nullptr;
  EXPECT_FALSE(TF_TryEvaluateConstant(graph, Named("shape"), &value, status));
  EXPECT_FALSE(TF_TryEvaluateConstant(graph, y, &value, status));
  const int64_t wrong[] = {4, 4};
  TF_GraphSetTensorShape(graph, y, wrong, 2, status);
  EXPECT_TRUE(Gave(TF_INVALID_ARGUMENT, "[?, 3]"));
  const int64_t right[] = {4, -1};
  TF_GraphSetTensorShape(graph, y, right, 2, status);
  ASSERT_TRUE(TF_TryEvaluateConstant(graph, Add("Size", "size", {y}), &value, status));
  EXPECT_EQ(ElementsOf<int32_t>(Own(value)), std::vector{12});
}

TEST_F(TensorFlowC, AnImportRenamesAndConnects) {
  Import(kNegation);
  Import(kNegation);
  EXPECT_TRUE(Gave(TF_INVALID_ARGUMENT, "two nodes named \"x\""));
  TF_ImportGraphDefOptionsSetUniquifyNames(import, 1);
  TF_ImportGraphDefOptionsAddInputMapping(import, "x", 0, Named("y"));
  Import(kNegation);
  EXPECT_EQ(ElementsOf(Run({{Named("x"), MakeFloats({3})}}, Named("y_1"))), Floats{3});

  TF_ImportGraphDefOptionsSetPrefix(import, "y");
  TF_ImportGraphDefOptionsSetUniquifyPrefix(import, 1);
  TF_ImportGraphDefOptionsAddInputMapping(import, "absent", 2, Named("y"));
  TF_ImportGraphDefOptionsAddControlDependency(import, Named("y_1").oper);
  TF_ImportGraphDefOptionsAddReturnOutput(import, "y", 0);
  const std::string bytes = Binary("GraphDef", kNegation);
  const TF_Buffer buffer{bytes.data(), bytes.size(), nullptr};
  TF_ImportGraphDefResults* results = TF_GraphImportGraphDefWithResults(graph, &buffer, import, status);
  ASSERT_TRUE(Gave(TF_OK));
  int count = 0;
  TF_Output* outputs = nullptr;
  TF_ImportGraphDefResultsReturnOutputs(results, &count, &outputs);
  EXPECT_STREQ(TF_OperationName(outputs[0].oper), "y_2/y");
  EXPECT_EQ(TF_OperationNumControlInputs(outputs[0].oper), 1);
  const char** names = nullptr;
  int* indices = nullptr;
  TF_ImportGraphDefResultsMissingUnusedInputMappings(results, &count, &names, &indices);
  ASSERT_EQ(count, 1);
  EXPECT_STREQ(names[0], "absent");
  TF_DeleteImportGraphDefResults(results);
}

TEST_F(TensorFlowC, AFailedImportLeavesNothing) {
  Import(kNegation + std::string(R"(node { name: "z" op: "Neg" input: "y:1" attr { key: "T" value { type: 1 } } })"));
  EXPECT_TRUE(Gave(TF_INVALID_ARGUMENT, "y:1"));
  ImportBytes(Binary("SavedModel", "saved_model_schema_version: 1 meta_graphs {}"));
  EXPECT_TRUE(Gave(TF_INVALID_ARGUMENT, "TF_LoadSessionFromSavedModel"));
  size_t position = 0;
  EXPECT_EQ(TF_GraphNextOperation(graph, &position), nullptr);

  const TF_Output x = Placeholder("x");
  Tensorling_ImportGraphDefOptionsSetExtend(import, 1);
  Import(R"(node { name: "a" op: "Unheard" input: "x" } node { name: "b" op: "NoOp" input: "^absent" })");
  EXPECT_TRUE(Gave(TF_INVALID_ARGUMENT, "absent"));
  EXPECT_EQ(TF_OperationOutputNumConsumers(x), 0);
  Import(R"(node { name: "a" op: "Unheard" input: "x" } node { name: "b" op: "Unheard" input: "a:2" })");
  EXPECT_EQ(TF_OperationNumOutputs(Named("a").oper), 3);
}

TEST_F(TensorFlowC, NoDamagedGraphDefCrashes) {
  const std::string whole = Binary("GraphDef", kNegation);
  int refused = 0;
  for (size_t i = 0; i < whole.size(); ++i) {
    for (const char byte : {'\0', '\1', '\x7f', '\xff'}) {
      std::string damaged = whole;
      damaged[i] = byte;
      TF_DeleteGraph(std::exchange(graph, TF_NewGraph()));
      ImportBytes(damaged);
      refused += TF_GetCode(status) != TF_OK;
      TF_GraphGetTensorNumDims(graph, Named("y"), status);
      Filled([&](TF_Buffer* to) { Tensorling_TextFromBinary("GraphDef", damaged.data(), damaged.size(), to, status); });
    }
  }
  EXPECT_GT(refused, 50);
}

TEST_F(TensorFlowC, TextErrorsGiveThePlace) {
  Binary("GraphDef", "node {\n  nme: \"x\" }");
  EXPECT_TRUE(Gave(TF_INVALID_ARGUMENT, "line 2, column 3: a NodeDef has no field \"nme\""));
  Binary("AttrValue", "type: DT_REAL");
  EXPECT_TRUE(Gave(TF_INVALID_ARGUMENT, "DT_REAL is not a DataType"));
  Binary("VersionDef", "producer: 3000000000");
  EXPECT_TRUE(Gave(TF_INVALID_ARGUMENT, "out of range"));
}

}  // namespace
