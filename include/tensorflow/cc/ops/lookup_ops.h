// Tables. op_wrapper.h explains the rows.
#ifndef TENSORFLOW_CC_OPS_LOOKUP_OPS_H_
#define TENSORFLOW_CC_OPS_LOOKUP_OPS_H_

#include "tensorflow/cc/ops/const_op.h"

namespace tensorflow {
namespace ops {

// clang-format off
TL_OP(HashTable, HashTableV2, (Type, key_dtype)(Type, value_dtype), table_handle, (Container, String)
      (SharedName, String)(UseNodeNameSharing, Bool))
TL_MULTI_OP(InitializeTableFromTextFile, InitializeTableFromTextFileV2, (Input, table_handle)(Input, filename)
      (Int, key_index)(Int, value_index), , (VocabSize, Int)(Delimiter, String)(Offset, Int))
TL_MULTI_OP(InitializeTable, InitializeTableV2, (Input, table_handle)(Input, keys)(Input, values), , )
TL_MULTI_OP(LookupTableExport, LookupTableExportV2, (Input, table_handle)(Type, Tkeys)(Type, Tvalues), (Output, keys)
      (Output, values), )
TL_OP(LookupTableFind, LookupTableFindV2, (Input, table_handle)(Input, keys)(Input, default_value), values, )
TL_MULTI_OP(LookupTableImport, LookupTableImportV2, (Input, table_handle)(Input, keys)(Input, values), , )
TL_MULTI_OP(LookupTableInsert, LookupTableInsertV2, (Input, table_handle)(Input, keys)(Input, values), , )
TL_OP(LookupTableSize, LookupTableSizeV2, (Input, table_handle), size, )
TL_OP(MutableHashTableOfTensors, MutableHashTableOfTensorsV2, (Type, key_dtype)(Type, value_dtype), table_handle,
      (Container, String)(SharedName, String)(UseNodeNameSharing, Bool)(ValueShape, Shape))
TL_OP(MutableHashTable, MutableHashTableV2, (Type, key_dtype)(Type, value_dtype), table_handle, (Container, String)
      (SharedName, String)(UseNodeNameSharing, Bool))
// clang-format on

}  // namespace ops
}  // namespace tensorflow

#endif
