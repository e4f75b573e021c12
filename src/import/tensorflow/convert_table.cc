#include "import/tensorflow/node_context.h"
#include "ops/table.h"

namespace tl::tf {
namespace {

void ConvertTable(NodeContext& node) {
  node.Ignore({"container", "shared_name", "use_node_name_sharing", "initial_num_buckets", "max_load_factor"});
  TableDeclare table{.key_type = DTypeOf(node.Get("key_dtype").Type()),
                     .value_type = DTypeOf(node.Get("value_dtype").Type()),
                     .is_mutable = node.op().find("Mutable") != std::string::npos,
                     .temporary = node.op().starts_with("Anonymous")};
  if (const Attr* attr = node.Find("value_shape")) {
    const PartialShape shape = attr->Shape();
    Require(shape.has_value(), "its values have no shape");
    table.value_shape = Shape(*shape);
  }
  std::vector<ValueId> inputs = node.inputs();
  inputs.insert(inputs.begin(), node.SharedResource());
  node.graph.Emit(table, inputs, {});
  node.Return(inputs[0]);
}

void ConvertFind(NodeContext& node) { node.Emit(TableFind{.shaped_values = true}); }

void ConvertFromTextFile(NodeContext& node) {
  node.CheckPath(node.input(1));
  const std::string delimiter = node.String("delimiter", "\t");
  Require(delimiter.size() == 1, "the delimiter is \"{}\", expected one character", delimiter);
  node.Emit(TableLoad{.key_column = node.Get("key_index").Int(),
                      .value_column = node.Get("value_index").Int(),
                      .delimiter = delimiter[0],
                      .lines = node.Int("vocab_size", -1),
                      .first_number = node.Int("offset", 0)});
}

constexpr OpEntry kTableOps[] = {
    {"HashTable MutableHashTable MutableHashTableOfTensors", "-> table_handle: &string", ConvertTable},
    {"HashTableV2 MutableHashTableV2 MutableHashTableOfTensorsV2", "-> table_handle: resource", ConvertTable},
    {"AnonymousHashTable AnonymousMutableHashTable AnonymousMutableHashTableOfTensors", "-> table_handle: resource",
     ConvertTable},
    {"MutableDenseHashTable", "empty_key: key_dtype -> table_handle: &string", ConvertTable},
    {"MutableDenseHashTableV2 AnonymousMutableDenseHashTable",
     "empty_key: key_dtype, deleted_key: key_dtype -> table_handle: resource", ConvertTable},
    {"InitializeTable", "table_handle: &string, keys: Tkey, values: Tval ->", ConvertPlain<TableImport>},
    {"InitializeTableV2", "table_handle: resource, keys: Tkey, values: Tval ->", ConvertPlain<TableImport>},
    {"InitializeTableFromTextFile", "table_handle: &string, filename: string ->", ConvertFromTextFile},
    {"InitializeTableFromTextFileV2", "table_handle: resource, filename: string ->", ConvertFromTextFile},
    {"LookupTableImport", "table_handle: &string, keys: Tin, values: Tout ->", ConvertPlain<TableImport>},
    {"LookupTableImportV2", "table_handle: resource, keys: Tin, values: Tout ->", ConvertPlain<TableImport>},
    {"LookupTableInsert", "table_handle: &string, keys: Tin, values: Tout ->", ConvertPlain<TableUpdate>},
    {"LookupTableInsertV2", "table_handle: resource, keys: Tin, values: Tout ->", ConvertPlain<TableUpdate>},
    {"LookupTableRemoveV2", "table_handle: resource, keys: Tin ->", ConvertPlain<TableUpdate>},
    {"LookupTableFind", "table_handle: &string, keys: Tin, default_value: Tout -> values: Tout", ConvertFind},
    {"LookupTableFindV2", "table_handle: resource, keys: Tin, default_value: Tout -> values: Tout", ConvertFind},
    {"LookupTableExport", "table_handle: &string -> keys: Tkeys, values: Tvalues", ConvertPlain<TableExport>},
    {"LookupTableExportV2", "table_handle: resource -> keys: Tkeys, values: Tvalues", ConvertPlain<TableExport>},
    {"LookupTableSize", "table_handle: &string -> size: int64", ConvertPlain<TableSize>},
    {"LookupTableSizeV2", "table_handle: resource -> size: int64", ConvertPlain<TableSize>},
};

}  // namespace

std::span<const OpEntry> TableOps() { return kTableOps; }

}  // namespace tl::tf
