// The calls into the plugin. Each returns its error, or 0, and keeps no pointer
// that it was given, so Go's memory may be passed.

#include <stdlib.h>
#include <string.h>

#include "abi.h"

#define ARGS(type, ...) {.size = sizeof(type), __VA_ARGS__}

static inline const api *get_api(void *getter) { return ((const api *(*)(void))getter)(); }

static inline handle initialize(const api *p) {
  no_args a = ARGS(no_args);
  return p->functions[PLUGIN_INITIALIZE](&a);
}

// Calls a function that takes one object.
static inline handle apply(const api *p, int function, handle object) {
  object_args a = ARGS(object_args, .object = object);
  return p->functions[function](&a);
}

// Destroying fails only on a wrong struct size. ERROR_DESTROY returns nothing.
static inline void destroy(const api *p, int function, handle object) {
  handle error = apply(p, function, object);
  if (error) apply(p, ERROR_DESTROY, error);
}

// Consumes an error, and returns a copy of its message for the caller to free.
static inline char *explain(const api *p, handle error, int *code) {
  text_args m = ARGS(text_args, .object = error);
  p->functions[ERROR_MESSAGE](&m);
  number_args c = ARGS(number_args, .object = error);
  handle failure = p->functions[ERROR_GET_CODE](&c);
  if (failure) apply(p, ERROR_DESTROY, failure);
  *code = c.number;
  char *text = strndup(m.text, m.length);
  apply(p, ERROR_DESTROY, error);
  return text;
}

// Consumes an event.
static inline handle await(const api *p, handle event) {
  handle error = apply(p, EVENT_AWAIT, event);
  destroy(p, EVENT_DESTROY, event);
  return error;
}

// These call a function that tells one thing of an object. What they point to is the object's.

static inline handle get_part(const api *p, int function, handle object, handle *part) {
  part_args a = ARGS(part_args, .object = object);
  handle error = p->functions[function](&a);
  *part = a.part;
  return error;
}

static inline handle get_number(const api *p, int function, handle object, int *number) {
  number_args a = ARGS(number_args, .object = object);
  handle error = p->functions[function](&a);
  *number = a.number;
  return error;
}

static inline handle get_list(const api *p, int function, handle object, const void **items, size_t *count) {
  list_args a = ARGS(list_args, .object = object);
  handle error = p->functions[function](&a);
  *items = a.items, *count = a.count;
  return error;
}

#define OPTION(key, length, ...) ARGS(named_value, .name = key, .name_length = sizeof key - 1, .count = length, __VA_ARGS__)

static inline handle create(const api *p, const named_value *options, size_t count, handle *client) {
  create_args a = ARGS(create_args, .options = options, .count = count);
  handle error = p->functions[CLIENT_CREATE](&a);
  *client = a.client;
  return error;
}

// Makes a client that sees some GPUs, and takes their memory only as it is needed.
static inline handle create_for_gpus(const api *p, const int64_t *numbers, size_t count, handle *client) {
  named_value options[] = {
      OPTION("visible_devices", count, .type = VALUE_INT64_LIST, .list = numbers),
      OPTION("preallocate", 1, .type = VALUE_BOOL, .flag = false),
      OPTION("memory_fraction", 1, .type = VALUE_FLOAT, .number = 0.95),
  };
  return create(p, options, sizeof options / sizeof *options, client);
}

// Makes a client that takes the processor for so many devices.
static inline handle create_for_cpus(const api *p, int64_t count, handle *client) {
  named_value option = OPTION("cpu_device_count", 1, .type = VALUE_INT64, .integer = count);
  return create(p, &option, 1, client);
}

#define PROGRAM(module, bytes) ARGS(program, .code = module, .length = bytes, .format = "mlir", .format_length = 4)

static inline handle compile(const api *p, handle client, const void *module, size_t length, const void *options,
                      size_t options_length, handle *executable) {
  program code = PROGRAM(module, length);
  compile_args a =
      ARGS(compile_args, .client = client, .program = &code, .options = options, .options_length = options_length);
  handle error = p->functions[CLIENT_COMPILE](&a);
  *executable = a.executable;
  return error;
}

// The bytes that a describes last until release is called.
static inline handle save(const api *p, handle loaded, save_args *a) {
  *a = (save_args)ARGS(save_args);
  handle error = get_part(p, LOADED_EXECUTABLE_GET_EXECUTABLE, loaded, &a->executable);
  if (error) return error;
  error = p->functions[EXECUTABLE_SERIALIZE](a);
  destroy(p, EXECUTABLE_DESTROY, a->executable);
  return error;
}

static inline void release(save_args *a) { a->release(a->owner); }

static inline handle load(const api *p, handle client, const void *bytes, size_t length, handle *executable) {
  load_args a = ARGS(load_args, .client = client, .bytes = bytes, .length = length);
  handle error = p->functions[EXECUTABLE_DESERIALIZE_AND_LOAD](&a);
  *executable = a.executable;
  return error;
}

// The plugin copies the data to pinned memory during the call, and from there
// to the device afterwards, so there is nothing to wait for.
static inline handle upload(const api *p, handle client, handle device, const void *data, const int64_t *shape, size_t rank,
                     handle *buffer) {
  upload_args a = ARGS(upload_args, .client = client, .device = device, .data = data, .type = TYPE_F32, .shape = shape,
                       .rank = rank, .semantics = IMMUTABLE_ONLY_DURING_CALL);
  handle error = p->functions[CLIENT_BUFFER_FROM_HOST_BUFFER](&a);
  if (error) return error;
  destroy(p, EVENT_DESTROY, a.done_with_data);
  *buffer = a.buffer;
  return 0;
}

// Asks for row-major order, which need not be the device's own.
static inline handle download(const api *p, handle buffer, void *dst, size_t bytes) {
  const void *shape;
  size_t rank;
  handle error = get_list(p, BUFFER_DIMENSIONS, buffer, &shape, &rank);
  if (error) return error;
  int64_t axes[rank + 1];
  for (size_t i = 0; i < rank; i++) axes[i] = rank - 1 - i;
  layout order = ARGS(layout, .type = LAYOUT_TILED, .tiled = {.size = sizeof order.tiled, .minor_to_major = axes, .rank = rank});
  download_args a = ARGS(download_args, .buffer = buffer, .layout = &order, .dst = dst, .bytes = bytes);
  error = p->functions[BUFFER_TO_HOST_BUFFER](&a);
  return error ? error : await(p, a.done);
}

// The arguments and the results have a row for each device. A program that was
// compiled for several knows them, and one for a single device is told which.
static inline handle start(const api *p, handle executable, handle device, size_t devices, const handle *args, size_t arg_count,
                    handle *results, size_t result_count) {
  const handle *arg_rows[devices];
  handle *result_rows[devices];
  for (size_t i = 0; i < devices; i++) arg_rows[i] = args + i * arg_count, result_rows[i] = results + i * result_count;
  execute_options options = ARGS(execute_options);
  execute_args a = ARGS(execute_args, .executable = executable, .options = &options, .args = arg_rows, .devices = devices,
                        .arg_count = arg_count, .results = result_rows, .device = devices == 1 ? device : 0);
  return p->functions[LOADED_EXECUTABLE_EXECUTE](&a);
}

static inline handle peak_bytes(const api *p, handle device, int64_t *bytes) {
  memory_args a = ARGS(memory_args, .device = device);
  handle error = p->functions[DEVICE_MEMORY_STATS](&a);
  *bytes = a.peak_bytes_in_use.is_set ? a.peak_bytes_in_use.value : 0;
  return error;
}
