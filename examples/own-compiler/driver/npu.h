/* The driver of a make-believe vector processor. Every call blocks, and any thread may make it. */
#ifndef NPU_H
#define NPU_H

#include <stddef.h>
#include <stdint.h>

typedef enum { NPU_OK, NPU_NO_MEMORY, NPU_BAD_CODE, NPU_BAD_BUFFER } npu_status;

/* Code runs once for each lane, on floats. Instruction i leaves its value in register i. */
typedef enum {
    NPU_LOAD,     /* this lane of input a */
    NPU_SPLAT,    /* the first lane of input a */
    NPU_CONSTANT, /* the float whose bits are a */
    NPU_ADD,      /* registers a and b */
    NPU_SUBTRACT,
    NPU_MULTIPLY,
    NPU_DIVIDE,
    NPU_STORE /* register b, to this lane of output a */
} npu_opcode;

typedef struct {
    uint32_t opcode, a, b;
} npu_instruction;

typedef struct npu_buffer npu_buffer;

const char *npu_version(void);

npu_status npu_allocate(size_t bytes, npu_buffer **buffer);
void npu_free(npu_buffer *buffer);
npu_status npu_write(npu_buffer *buffer, const void *from, size_t bytes);
npu_status npu_read(const npu_buffer *buffer, void *to, size_t bytes);

/* `code` is a list of npu_instruction, at any alignment. It is checked before it runs. */
npu_status npu_run(const void *code, size_t code_bytes, npu_buffer *const *inputs,
                   size_t input_count, npu_buffer *const *outputs, size_t output_count,
                   size_t lanes);

#endif
