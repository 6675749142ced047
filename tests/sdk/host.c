/* A PJRT host in C: loads the plugin that is its argument and doubles three numbers on it. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pjrt_abi.h"

static const PJRT_Api *api;

static void check(const char *slot, PJRT_Error *error) {
  if (error == NULL) return;
  PJRT_Error_Message_Args args = {.struct_size = sizeof args, .error = error};
  api->PJRT_Error_Message(&args);
  fprintf(stderr, "%s: %.*s\n", slot, (int)args.message_size, args.message);
  exit(1);
}

/* Calls a slot with the given fields, and declares `name` as its arguments. */
#define CALL(name, slot, ...)                                  \
  slot##_Args name = {.struct_size = sizeof name, __VA_ARGS__}; \
  check(#slot, api->slot(&name))

static char program_text[] =
    "func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {\n"
    "  %0 = stablehlo.add %x, %x : tensor<3xf32>\n"
    "  return %0 : tensor<3xf32>\n"
    "}\n";

int main(int argc, char **argv) {
  void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
  if (library == NULL) {
    fprintf(stderr, "%s\n", argc == 2 ? dlerror() : "usage: host PLUGIN.so");
    return 2;
  }
  api = ((PJRT_GetPjrtApi)dlsym(library, "GetPjrtApi"))();
  printf("version %d.%d\nextensions", api->pjrt_api_version.major_version,
         api->pjrt_api_version.minor_version);
  for (PJRT_Extension_Base *link = api->extension_start; link; link = link->next) {
    printf(" %u", link->type);
  }

  CALL(initialize, PJRT_Plugin_Initialize);
  CALL(create, PJRT_Client_Create);
  CALL(devices, PJRT_Client_AddressableDevices, .client = create.client);
  PJRT_Program program = {.struct_size = sizeof program, .format = "mlir", .format_size = 4,
                          .code = program_text, .code_size = strlen(program_text)};
  CALL(compile, PJRT_Client_Compile, .client = create.client, .program = &program);

  float numbers[3] = {1, 2, 3};
  int64_t dims[1] = {3};
  CALL(upload, PJRT_Client_BufferFromHostBuffer, .client = create.client, .data = numbers,
       .type = PJRT_Buffer_Type_F32, .dims = dims, .num_dims = 1,
       .device = devices.addressable_devices[0]);

  PJRT_ExecuteOptions options = {.struct_size = sizeof options};
  PJRT_Buffer *const *arguments = &upload.buffer;
  PJRT_Buffer *result, **results = &result;
  CALL(execute, PJRT_LoadedExecutable_Execute, .executable = compile.executable,
       .options = &options, .num_devices = 1, .num_args = 1, .argument_lists = &arguments,
       .output_lists = &results);
  CALL(download, PJRT_Buffer_ToHostBuffer, .src = result, .dst = numbers,
       .dst_size = sizeof numbers);
  CALL(wait, PJRT_Event_Await, .event = download.event);
  printf("\nresult %g %g %g\n", numbers[0], numbers[1], numbers[2]);

  /* The plugin's threads outlive this, so its code must stay. */
  CALL(destroy, PJRT_Client_Destroy, .client = create.client);
  dlclose(library);
  printf("still loaded %d\n", dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) != NULL);
  return 0;
}
