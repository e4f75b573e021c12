// Ops on strings. op_wrapper.h explains the rows.
#ifndef TENSORFLOW_CC_OPS_STRING_OPS_H_
#define TENSORFLOW_CC_OPS_STRING_OPS_H_

#include "tensorflow/cc/ops/const_op.h"

namespace tensorflow {
namespace ops {

// clang-format off
TL_OP(AsString, , (Input, input), output, (Precision, Int)(Scientific, Bool)(Shortest, Bool)(Width, Int)(Fill, String))
TL_OP(DecodeBase64, , (Input, input), output, )
TL_OP(EncodeBase64, , (Input, input), output, (Pad, Bool))
TL_OP(ReduceJoin, , (Input, inputs)(Input, reduction_indices), output, (KeepDims, Bool)(Separator, String))
TL_OP(RegexFullMatch, , (Input, input)(Input, pattern), output, )
TL_OP(RegexReplace, , (Input, input)(Input, pattern)(Input, rewrite), output, (ReplaceGlobal, Bool))
TL_OP(StringFormat, , (InputList, inputs), output, (Template, String)(Placeholder, String)(Summarize, Int))
TL_OP(StringJoin, , (InputList, inputs), output, (Separator, String))
TL_OP(StringLength, , (Input, input), output, (Unit, String))
TL_OP(StringLower, , (Input, input), output, (Encoding, String))
TL_MULTI_OP(StringNGrams, , (Input, data)(Input, data_splits)(String, separator)(Ints, ngram_widths)(String, left_pad)
      (String, right_pad)(Int, pad_width)(Bool, preserve_short_sequences), (Output, ngrams)(Output, ngrams_splits), )
TL_MULTI_OP(StringSplit, , (Input, input)(Input, delimiter), (Output, indices)(Output, values)(Output, shape),
      (SkipEmpty, Bool))
TL_MULTI_OP(StringSplitV2, , (Input, input)(Input, sep), (Output, indices)(Output, values)(Output, shape),
      (Maxsplit, Int))
TL_OP(StringStrip, , (Input, input), output, )
TL_OP(StringToHashBucket, , (Input, string_tensor)(Int, num_buckets), output, )
TL_OP(StringToHashBucketFast, , (Input, input)(Int, num_buckets), output, )
TL_OP(StringToHashBucketStrong, , (Input, input)(Int, num_buckets)(Ints, key), output, )
TL_OP(StringUpper, , (Input, input), output, (Encoding, String))
TL_OP(Substr, , (Input, input)(Input, pos)(Input, len), output, (Unit, String))
// clang-format on

}  // namespace ops
}  // namespace tensorflow

#endif
