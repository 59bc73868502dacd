// A plugin for the tests, whose every program adds its arguments. It counts the
// objects that it has handed out, and gives that count as its peak of memory.

#include <stdlib.h>
#include <string.h>

#include "../abi.h"

typedef struct { int code; const char *text; size_t count; float data[8]; } object;

static int64_t live;

static handle make(object value) {
  live++;
  return (handle)memcpy(malloc(sizeof value), &value, sizeof value);
}

static handle fail(int code, const char *text) { return make((object){code, text}); }

static handle destroy(object_args *a) {
  live--;
  free((void *)a->object);
  return 0;
}

static handle message(text_args *a) {
  a->text = ((object *)a->object)->text;
  a->length = strcspn(a->text, "|"); // a message need not end in a zero
  return 0;
}

static handle code(number_args *a) { return a->number = ((object *)a->object)->code, 0; }

static handle await(object_args *a) {
  object *event = (object *)a->object;
  return event->code ? fail(event->code, event->text) : 0;
}

static handle create(create_args *a) { return a->options[0].list[0] == 1 ? 0 : fail(9, "No visible GPU devices."); }

static handle devices(list_args *a) {
  static const handle one[] = {7};
  return a->items = one, a->count = 1, 0;
}

static handle name(text_args *a) { return a->text = "adder", a->length = 5, 0; }
static handle nothing(no_args *a) { return 0; }

static handle compile(compile_args *a) {
  if (a->program->length != 3 || memcmp(a->program->code, "add", 3)) return fail(3, "no such op|unread");
  return a->executable = make((object){0}), 0;
}

static handle unload(part_args *a) { return a->part = make((object){0}), 0; }
static void release(handle owner) { destroy(&(object_args){.object = owner}); }
static handle save(save_args *a) { return a->bytes = "sum", a->length = 3, a->owner = make((object){0}), a->release = release, 0; }
static handle load(load_args *a) { return a->length == 3 ? (a->executable = make((object){0}), 0) : fail(3, "no program"); }

static handle upload(upload_args *a) {
  object buffer = {.count = 1};
  for (size_t i = 0; i < a->rank; i++) buffer.count *= a->shape[i];
  if (buffer.count > 8) return fail(CODE_RESOURCE_EXHAUSTED, "too large\nand a long dump");
  memcpy(buffer.data, a->data, 4 * buffer.count);
  return a->buffer = make(buffer), a->done_with_data = make((object){0}), 0;
}

// As on a GPU, a program's failure shows only when its result is read.
static handle execute(execute_args *a) {
  object sum = {.count = ((object *)a->args[0][0])->count};
  for (size_t i = 0; i < a->arg_count; i++) {
    object *arg = (object *)a->args[0][i];
    if (arg->count != sum.count) sum.code = 3, sum.text = "the sizes differ";
    for (size_t j = 0; j < arg->count; j++) sum.data[j] += arg->data[j];
  }
  return a->results[0][0] = make(sum), 0;
}

static handle download(download_args *a) {
  object *buffer = (object *)a->buffer;
  memcpy(a->dst, buffer->data, a->bytes);
  return a->done = make(*buffer), 0;
}

static handle memory(memory_args *a) { return a->peak_bytes_in_use.value = live, a->peak_bytes_in_use.is_set = true, 0; }

#define AT(place, function) [place] = (handle(*)(void *))function

const api *GetPjrtApi(void) {
  static const api table = {
      .size = sizeof table,
      .functions = {
          AT(ERROR_DESTROY, destroy), AT(ERROR_MESSAGE, message), AT(ERROR_GET_CODE, code),
          AT(PLUGIN_INITIALIZE, nothing), AT(EVENT_DESTROY, destroy), AT(EVENT_AWAIT, await),
          AT(CLIENT_CREATE, create), AT(CLIENT_ADDRESSABLE_DEVICES, devices), AT(CLIENT_COMPILE, compile),
          AT(CLIENT_BUFFER_FROM_HOST_BUFFER, upload), AT(DEVICE_MEMORY_STATS, memory),
          AT(LOADED_EXECUTABLE_DESTROY, destroy), AT(LOADED_EXECUTABLE_EXECUTE, execute),
          AT(BUFFER_DESTROY, destroy), AT(BUFFER_TO_HOST_BUFFER, download), AT(BUFFER_DIMENSIONS, nothing),
          AT(CLIENT_PLATFORM_NAME, name), AT(CLIENT_PLATFORM_VERSION, name), AT(DEVICE_DESCRIPTION_KIND, name),
          AT(DEVICE_GET_DESCRIPTION, nothing), AT(DEVICE_DESCRIPTION_ID, nothing),
          AT(LOADED_EXECUTABLE_GET_EXECUTABLE, unload), AT(EXECUTABLE_DESTROY, destroy),
          AT(EXECUTABLE_SERIALIZE, save), AT(EXECUTABLE_DESERIALIZE_AND_LOAD, load),
      },
  };
  return &table;
}
