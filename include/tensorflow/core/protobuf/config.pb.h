// The options of sessions and runs. docs/tensorflow.md says which of them have an effect.
#ifndef TENSORFLOW_CORE_PROTOBUF_CONFIG_PB_H_
#define TENSORFLOW_CORE_PROTOBUF_CONFIG_PB_H_

#include "tensorflow/core/framework/graph.pb.h"

namespace tensorflow {

class GPUOptions_Experimental_VirtualDevices : public ::tensorling::compat::TensorFlowMessage {
  TL_PROTO_TYPE(GPUOptions_Experimental_VirtualDevices, "tensorflow.GPUOptions.Experimental.VirtualDevices")
  TL_PROTO_NUMBERS(float, memory_limit_mb, 1)
};

class GPUOptions_Experimental : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_NESTED_MESSAGE(GPUOptions, Experimental)
  typedef GPUOptions_Experimental_VirtualDevices VirtualDevices;
  TL_PROTO_MESSAGES(VirtualDevices, virtual_devices, 1)
  TL_PROTO_NUMBER(bool, use_unified_memory, 2)
};

class GPUOptions : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(GPUOptions)
  typedef GPUOptions_Experimental Experimental;
  TL_PROTO_NUMBER(double, per_process_gpu_memory_fraction, 1)
  TL_PROTO_STRING(allocator_type, 2)
  TL_PROTO_NUMBER(int64, deferred_deletion_bytes, 3)
  TL_PROTO_NUMBER(bool, allow_growth, 4)
  TL_PROTO_STRING(visible_device_list, 5)
  TL_PROTO_NUMBER(int32, polling_active_delay_usecs, 6)
  TL_PROTO_NUMBER(bool, force_gpu_compatible, 8)
  TL_PROTO_MESSAGE(Experimental, experimental, 9)
};

class OptimizerOptions : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(OptimizerOptions)
  enum Level : int { L1 = 0, L0 = -1 };
  enum GlobalJitLevel : int { DEFAULT = 0, OFF = -1, ON_1 = 1, ON_2 = 2 };
  TL_PROTO_NUMBER(bool, do_common_subexpression_elimination, 1)
  TL_PROTO_NUMBER(bool, do_constant_folding, 2)
  TL_PROTO_NUMBER(Level, opt_level, 3)
  TL_PROTO_NUMBER(bool, do_function_inlining, 4)
  TL_PROTO_NUMBER(GlobalJitLevel, global_jit_level, 5)
  TL_PROTO_NUMBER(bool, cpu_global_jit, 7)
};

typedef OptimizerOptions::Level OptimizerOptions_Level;
typedef OptimizerOptions::GlobalJitLevel OptimizerOptions_GlobalJitLevel;
const OptimizerOptions_Level OptimizerOptions_Level_L0 = OptimizerOptions::L0;
const OptimizerOptions_Level OptimizerOptions_Level_L1 = OptimizerOptions::L1;
const OptimizerOptions_GlobalJitLevel OptimizerOptions_GlobalJitLevel_OFF = OptimizerOptions::OFF;
const OptimizerOptions_GlobalJitLevel OptimizerOptions_GlobalJitLevel_ON_1 = OptimizerOptions::ON_1;
const OptimizerOptions_GlobalJitLevel OptimizerOptions_GlobalJitLevel_ON_2 = OptimizerOptions::ON_2;

class RewriterConfig : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(RewriterConfig)
  enum Toggle : int { DEFAULT, ON, OFF, AGGRESSIVE };
  TL_PROTO_NUMBER(Toggle, layout_optimizer, 1)
  TL_PROTO_NUMBER(bool, disable_model_pruning, 2)
  TL_PROTO_NUMBER(Toggle, constant_folding, 3)
  TL_PROTO_NUMBER(Toggle, arithmetic_optimization, 7)
  TL_PROTO_NUMBER(Toggle, dependency_optimization, 8)
  TL_PROTO_NUMBER(Toggle, loop_optimization, 9)
  TL_PROTO_NUMBER(Toggle, function_optimization, 10)
  TL_PROTO_NUMBER(Toggle, shape_optimization, 13)
  TL_PROTO_NUMBER(Toggle, remapping, 14)
  TL_PROTO_NUMBER(int32, min_graph_nodes, 17)
  TL_PROTO_NUMBER(bool, disable_meta_optimizer, 19)
  TL_PROTO_NUMBER(Toggle, auto_mixed_precision, 23)
};

class GraphOptions : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(GraphOptions)
  TL_PROTO_MESSAGE(OptimizerOptions, optimizer_options, 3)
  TL_PROTO_NUMBER(int64, build_cost_model, 4)
  TL_PROTO_NUMBER(bool, infer_shapes, 5)
  TL_PROTO_NUMBER(bool, place_pruned_graph, 6)
  TL_PROTO_MESSAGE(RewriterConfig, rewrite_options, 10)
};

class ThreadPoolOptionProto : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(ThreadPoolOptionProto)
  TL_PROTO_NUMBER(int32, num_threads, 1)
  TL_PROTO_STRING(global_name, 2)
};

class ConfigProto_Experimental : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_NESTED_MESSAGE(ConfigProto, Experimental)
  TL_PROTO_STRING(executor_type, 3)
  TL_PROTO_NUMBER(bool, use_numa_affinity, 5)
  TL_PROTO_NUMBER(bool, disable_thread_spinning, 9)
  TL_PROTO_NUMBER(bool, optimize_for_static_graph, 12)
  TL_PROTO_NUMBER(bool, disable_output_partition_graphs, 14)
};

class ConfigProto : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(ConfigProto)
  typedef ConfigProto_Experimental Experimental;
  TL_PROTO_MAP(int32, device_count, 1)
  TL_PROTO_NUMBER(int32, intra_op_parallelism_threads, 2)
  TL_PROTO_NUMBER(int32, placement_period, 3)
  TL_PROTO_STRINGS(device_filters, 4)
  TL_PROTO_NUMBER(int32, inter_op_parallelism_threads, 5)
  TL_PROTO_MESSAGE(GPUOptions, gpu_options, 6)
  TL_PROTO_NUMBER(bool, allow_soft_placement, 7)
  TL_PROTO_NUMBER(bool, log_device_placement, 8)
  TL_PROTO_NUMBER(bool, use_per_session_threads, 9)
  TL_PROTO_MESSAGE(GraphOptions, graph_options, 10)
  TL_PROTO_NUMBER(int64, operation_timeout_in_ms, 11)
  TL_PROTO_MESSAGES(ThreadPoolOptionProto, session_inter_op_thread_pool, 12)
  TL_PROTO_NUMBER(bool, isolate_session_state, 15)
  TL_PROTO_MESSAGE(Experimental, experimental, 16)
};

class RunOptions : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(RunOptions)
  enum TraceLevel : int { NO_TRACE, SOFTWARE_TRACE, HARDWARE_TRACE, FULL_TRACE };
  TL_PROTO_NUMBER(TraceLevel, trace_level, 1)
  TL_PROTO_NUMBER(int64, timeout_in_ms, 2)
  TL_PROTO_NUMBER(int32, inter_op_thread_pool, 3)
  TL_PROTO_NUMBER(bool, output_partition_graphs, 5)
  TL_PROTO_NUMBER(bool, report_tensor_allocations_upon_oom, 7)
};

typedef RunOptions::TraceLevel RunOptions_TraceLevel;
const RunOptions_TraceLevel RunOptions_TraceLevel_NO_TRACE = RunOptions::NO_TRACE;
const RunOptions_TraceLevel RunOptions_TraceLevel_FULL_TRACE = RunOptions::FULL_TRACE;

// Runs are not traced, so these two stay empty.
class StepStats : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(StepStats)
};

class RunMetadata : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(RunMetadata)
  TL_PROTO_MESSAGE(StepStats, step_stats, 1)
  TL_PROTO_MESSAGES(GraphDef, partition_graphs, 3)
};

class CallableOptions : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(CallableOptions)
  TL_PROTO_STRINGS(feed, 1)
  TL_PROTO_STRINGS(fetch, 2)
  TL_PROTO_STRINGS(target, 3)
  TL_PROTO_MESSAGE(RunOptions, run_options, 4)
  TL_PROTO_NUMBER(bool, fetch_skip_sync, 8)
};

class DeviceAttributes : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(DeviceAttributes)
  TL_PROTO_STRING(name, 1)
  TL_PROTO_STRING(device_type, 2)
  TL_PROTO_NUMBER(int64, memory_limit, 4)
  TL_PROTO_STRING(physical_device_desc, 7)
};

}  // namespace tensorflow

#endif
