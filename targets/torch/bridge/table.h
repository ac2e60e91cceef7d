/* All that layoutfuzz needs of LibTorch, as a table of C functions.
 *
 * LibTorch has no stable C++ ABI. Only the bridge, which is this folder, is compiled for each
 * PyTorch. It is C++17 and includes nothing else of layoutfuzz, so that it builds on a user's
 * machine. The table is private to one release: both sides always come from the same sources.
 */
#ifndef LAYOUTFUZZ_BRIDGE_TABLE_H
#define LAYOUTFUZZ_BRIDGE_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A c10::TensorImpl and a c10::StorageImpl. Whoever is given one by an out parameter or a callback
 * owns a reference. A null tensor is None. */
typedef struct LfbTensor LfbTensor;
typedef struct LfbStorage LfbStorage;
typedef struct LfbOperator LfbOperator;
typedef struct LfbTimer LfbTimer;
typedef struct LfbFallbackWatch LfbFallbackWatch;

/* A number of generators/case/dtype.h, or negative for any other dtype. */
typedef int32_t LfbDType;
enum { LFB_DTYPE_COUNT = 15 };

/* In PyTorch's own numbers. */
typedef struct {
  int8_t type;
  int8_t index;
} LfbDevice;

typedef struct {
  const int64_t* sizes;
  const int64_t* strides;
  size_t rank;
  int64_t offset;
} LfbLayout;

typedef enum {
  LFB_FOREIGN_ERROR, /* Not one of PyTorch's own types. */
  LFB_CHECK_FAILED,
  LFB_REFUSED, /* A ValueError, TypeError, IndexError or NotImplementedError. */
  LFB_OUT_OF_MEMORY
} LfbErrorKind;

typedef struct {
  LfbErrorKind kind;
  const char* message;
  const char* text; /* With the place that threw it. */
} LfbError;

/* Null for success. Like any text or schema that the bridge gives, it lasts until this thread next
 * calls the table. */
typedef const LfbError* LfbStatus;

typedef struct {
  LfbDType dtype;
  LfbLayout layout;
  int64_t numel;
  int64_t storage_bytes; /* 0 if it is empty or symbolically zero. */
  bool is_on_cpu;
  bool is_zero;
  bool conj;
  bool neg;
} LfbTensorInfo;

typedef enum {
  LFB_NONE,
  LFB_BOOL,
  LFB_INT,
  LFB_FLOAT,
  LFB_COMPLEX,
  LFB_STRING,
  LFB_TENSOR,
  LFB_LIST
} LfbValueKind;

/* A bool or an int has `real` too. A string has the dtype that it names in `integer`. */
typedef struct LfbValue {
  LfbValueKind kind;
  int64_t integer;
  double real;
  double imaginary;
  const char* text;
  LfbTensor* tensor; /* Borrowed. */
  const struct LfbValue* items;
  size_t count;
} LfbValue;

/* A parameter or a result. */
typedef struct {
  const char* name; /* For a result, that of the parameter whose memory it may share, or "". */
  const char* type;
  const LfbValue* default_value; /* Null without one. A default dtype has no `text`. */
  bool is_keyword_only;
  bool is_written;
} LfbParameter;

typedef struct {
  const LfbParameter* parameters;
  size_t parameter_count;
  const LfbParameter* results;
  size_t result_count;
  bool is_pointwise;
  bool is_random;
} LfbSchema;

typedef struct {
  void* context;
  /* Leaves `storage` null to have PyTorch allocate. Returns the message of an error, or null. */
  const char* (*allocate)(void* context, LfbDevice device, int64_t bytes, LfbStorage** storage);
  /* For what PyTorch takes from the CPU's allocator directly. */
  uint8_t fill;
  int64_t most_filled_bytes;
} LfbAllocator;

/* oracles/memory/framework.h and the headers in targets/torch say what each is for. */
typedef struct {
  const char* torch_version;
  LfbStatus (*configure)(int threads);
  LfbStatus (*open_device)(const char* name, LfbDevice* device);
  LfbStatus (*device_name)(LfbDevice device, const char** name);
  LfbStatus (*is_on_side_stream)(LfbDevice device, bool* answer);
  LfbStatus (*start_timer)(LfbDevice device, LfbTimer** timer);
  LfbStatus (*stop_timer)(LfbTimer* timer, double* seconds);
  void (*release_timer)(LfbTimer* timer);

  void (*retain_tensor)(LfbTensor* tensor);
  void (*release_tensor)(LfbTensor* tensor);
  void (*release_storage)(LfbStorage* storage);
  /* It takes over `owner` even if it fails. */
  LfbStatus (*borrow_storage)(void* owner, void (*release)(void*), void* address, int64_t bytes,
                              LfbDevice device, LfbStorage** storage);
  LfbStatus (*as_allocated)(LfbStorage* storage, LfbDType dtype, LfbLayout layout,
                            LfbStorage** own);
  LfbStatus (*filled_storage)(LfbDevice device, int64_t bytes, uint8_t fill, LfbStorage** storage);
  LfbStatus (*storage_of)(LfbTensor* tensor, LfbStorage** storage);
  LfbStatus (*memory_of)(LfbStorage* storage, const void** address, size_t* bytes);
  LfbStatus (*make_view)(LfbStorage* storage, LfbDType dtype, LfbLayout layout, bool conj, bool neg,
                         LfbTensor** view);
  LfbStatus (*layout_of)(LfbTensor* tensor, LfbLayout* layout);
  LfbStatus (*data_of)(LfbTensor* tensor, const void** address);
  LfbStatus (*why_unreadable)(LfbTensor* tensor, int64_t most_dims, const char** reason);
  LfbStatus (*inspect)(LfbTensor* tensor, LfbTensorInfo* info);
  LfbStatus (*logical_bytes)(LfbTensor* tensor, int64_t* bytes);
  LfbStatus (*single_integer)(LfbTensor* tensor, bool* is_one, uint64_t* number);
  LfbStatus (*use_allocator)(const LfbAllocator* allocator);

  LfbStatus (*empty)(LfbDevice device, LfbDType dtype, LfbLayout layout, LfbTensor** tensor);
  LfbStatus (*make_buffer)(LfbDevice device, int64_t bytes, LfbTensor** buffer);
  LfbStatus (*ones)(LfbDevice device, LfbDType dtype, int64_t count, LfbTensor** tensor);
  LfbStatus (*sum)(LfbTensor* tensor, LfbTensor** sum);
  LfbStatus (*copy)(LfbTensor* from, LfbTensor* to);
  LfbStatus (*copy_to_cpu)(LfbTensor* tensor, LfbTensor** copy);
  LfbStatus (*upload)(LfbTensor* buffer, int64_t position, void* from, int64_t bytes);
  LfbStatus (*download)(LfbTensor* buffer, int64_t position, void* to, int64_t bytes);

  LfbStatus (*list_operators)(void* context, void (*add)(void* context, const char* name));
  /* Gives null when there is none. */
  LfbStatus (*find_operator)(const char* name, LfbOperator** op);
  void (*release_operator)(LfbOperator* op);
  LfbStatus (*schema_of)(LfbOperator* op, LfbSchema* schema);
  LfbStatus (*passes_lazy_bit)(LfbOperator* op, bool is_conj, bool* answer);
  /* `factory_device`, if not null, replaces the argument named device. */
  LfbStatus (*call)(LfbOperator* op, const LfbValue* arguments, size_t count,
                    const LfbDevice* factory_device, void* context,
                    void (*add_result)(void* context, LfbTensor* result));
  LfbStatus (*watch_fallbacks)(void* context, void (*add)(void* context, const char* name),
                               LfbFallbackWatch** watch);
  void (*release_fallback_watch)(LfbFallbackWatch* watch);
} LfbTable;

#ifdef __cplusplus
extern "C" {
#endif
__attribute__((visibility("default"))) const LfbTable* layoutfuzz_bridge(void);
#ifdef __cplusplus
}
#endif

#endif
