// Ops that parse records and text. op_wrapper.h explains the rows.
#ifndef TENSORFLOW_CC_OPS_PARSING_OPS_H_
#define TENSORFLOW_CC_OPS_PARSING_OPS_H_

#include "tensorflow/cc/ops/const_op.h"

namespace tensorflow {
namespace ops {

// clang-format off
TL_LIST_OP(DecodeCSV, , (Input, records)(InputList, record_defaults), output, (FieldDelim, String)(UseQuoteDelim, Bool)
      (NaValue, String)(SelectCols, Ints))
TL_OP(DecodePaddedRaw, , (Input, input_bytes)(Input, fixed_length)(Type, out_type), output, (LittleEndian, Bool))
TL_OP(DecodeRaw, , (Input, bytes)(Type, out_type), output, (LittleEndian, Bool))
TL_MULTI_OP(ParseExample, , (Input, serialized)(Input, names)(InputList, sparse_keys)(InputList, dense_keys)
      (InputList, dense_defaults)(Types, sparse_types)(Shapes, dense_shapes), (OutputList, sparse_indices)
      (OutputList, sparse_values)(OutputList, sparse_shapes)(OutputList, dense_values), )
TL_MULTI_OP(ParseExampleV2, , (Input, serialized)(Input, names)(Input, sparse_keys)(Input, dense_keys)
      (Input, ragged_keys)(InputList, dense_defaults)(Int, num_sparse)(Types, sparse_types)(Types, ragged_value_types)
      (Types, ragged_split_types)(Shapes, dense_shapes), (OutputList, sparse_indices)(OutputList, sparse_values)
      (OutputList, sparse_shapes)(OutputList, dense_values)(OutputList, ragged_values)(OutputList, ragged_row_splits), )
TL_MULTI_OP(ParseSingleExample, , (Input, serialized)(InputList, dense_defaults)(Int, num_sparse)(Strings, sparse_keys)
      (Strings, dense_keys)(Types, sparse_types)(Shapes, dense_shapes), (OutputList, sparse_indices)
      (OutputList, sparse_values)(OutputList, sparse_shapes)(OutputList, dense_values), )
TL_OP(ParseTensor, , (Input, serialized)(Type, out_type), output, )
TL_OP(SerializeTensor, , (Input, tensor), serialized, )
TL_OP(StringToNumber, , (Input, string_tensor), output, (OutType, Type))
// clang-format on

}  // namespace ops
}  // namespace tensorflow

#endif
