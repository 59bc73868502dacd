// The part of the PJRT C API, major version 0, that this package calls, laid
// out as in OpenXLA's pjrt_c_api.h at minor version 104.
//
// A plugin gives a table of functions. Each takes a pointer to one struct, and
// returns an error or NULL. Both only ever grow at the end, and each struct
// starts with its own size. Handles to the plugin's objects are kept as
// integers, which Go's collector leaves alone.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uintptr_t handle;

// Where each function stands in the table.
enum {
  ERROR_DESTROY = 0,
  ERROR_MESSAGE = 1,
  ERROR_GET_CODE = 2,
  PLUGIN_INITIALIZE = 3,
  EVENT_DESTROY = 5,
  EVENT_AWAIT = 8,
  CLIENT_CREATE = 10,
  CLIENT_PLATFORM_NAME = 12,
  CLIENT_PLATFORM_VERSION = 14,
  CLIENT_ADDRESSABLE_DEVICES = 16,
  CLIENT_COMPILE = 20,
  CLIENT_BUFFER_FROM_HOST_BUFFER = 22,
  DEVICE_DESCRIPTION_ID = 23,
  DEVICE_DESCRIPTION_KIND = 26,
  DEVICE_GET_DESCRIPTION = 29,
  DEVICE_MEMORY_STATS = 34,
  EXECUTABLE_DESTROY = 40,
  EXECUTABLE_SERIALIZE = 49,
  LOADED_EXECUTABLE_DESTROY = 50,
  LOADED_EXECUTABLE_GET_EXECUTABLE = 51,
  LOADED_EXECUTABLE_EXECUTE = 55,
  EXECUTABLE_DESERIALIZE_AND_LOAD = 56,
  BUFFER_DESTROY = 58,
  BUFFER_DIMENSIONS = 60,
  BUFFER_TO_HOST_BUFFER = 70,
  TOPOLOGY_DESCRIPTION_CREATE = 82,
  COMPILE = 89,
};

enum { CODE_RESOURCE_EXHAUSTED = 8 };
enum { TYPE_F32 = 11 };
enum { IMMUTABLE_ONLY_DURING_CALL = 0 };
enum { LAYOUT_TILED = 0 };
enum { VALUE_STRING = 0, VALUE_INT64 = 1, VALUE_INT64_LIST = 2, VALUE_FLOAT = 3, VALUE_BOOL = 4 };

#define HEADER size_t size; void *extension

// A plugin may refuse a struct that is shorter than its own, but takes a longer
// one. This leaves room for the fields of later versions, all zero.
#define ROOM uintptr_t later[16]

typedef struct {
  HEADER;
  struct { HEADER; int major, minor; } version;
  handle (*functions[COMPILE + 1])(void *args);
} api;

typedef struct { HEADER; ROOM; } no_args;
typedef struct { HEADER; handle object; ROOM; } object_args;
typedef struct { HEADER; handle object, part; ROOM; } part_args;
typedef struct { HEADER; handle object; const char *text; size_t length; ROOM; } text_args;
typedef struct { HEADER; handle object; int number; ROOM; } number_args;
typedef struct { HEADER; handle object; const void *items; size_t count; ROOM; } list_args;

typedef struct {
  HEADER;
  const char *name;
  size_t name_length;
  int type;
  union { const char *text; int64_t integer; const int64_t *list; float number; bool flag; };
  size_t count;
} named_value;

typedef struct {
  HEADER;
  const named_value *options;
  size_t count;
  void *store_callbacks[4];
  handle client;
  void *more_store_callbacks[2];
  ROOM;
} create_args;

typedef struct { HEADER; const char *code; size_t length; const char *format; size_t format_length; ROOM; } program;

typedef struct {
  HEADER;
  handle client;
  const program *program;
  const char *options;
  size_t options_length;
  handle executable;
  ROOM;
} compile_args;

typedef struct { HEADER; handle executable; const char *bytes; size_t length; handle owner; void (*release)(handle); ROOM; } save_args;
typedef struct { HEADER; handle client; const char *bytes; size_t length; handle executable; ROOM; } load_args;

typedef struct {
  HEADER;
  handle client;
  const void *data;
  int type;
  const int64_t *shape;
  size_t rank;
  const int64_t *strides;
  size_t stride_count;
  int semantics;
  handle device, memory, layout, done_with_data, buffer;
  ROOM;
} upload_args;

typedef struct {
  HEADER;
  struct { HEADER; const int64_t *minor_to_major; size_t rank; uintptr_t tiles[3]; } tiled;
  int type;
  ROOM;
} layout;

typedef struct { HEADER; handle buffer; const layout *layout; void *dst; size_t bytes; handle done; ROOM; } download_args;

typedef struct {
  HEADER;
  handle device;
  int64_t bytes_in_use;
  struct { int64_t value; bool is_set; } peak_bytes_in_use, others[9];
  ROOM;
} memory_args;

// Every option stays zero.
typedef struct { HEADER; uintptr_t options[13]; ROOM; } execute_options;

typedef struct {
  HEADER;
  handle executable;
  execute_options *options;
  const handle *const *args; // a list for each device
  size_t devices, arg_count;
  handle *const *results; // likewise
  handle *done;
  handle device;
  ROOM;
} execute_args;
