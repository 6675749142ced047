#include "npu.h"

#include <stdlib.h>
#include <string.h>

struct npu_buffer {
    size_t bytes;
    float lanes[];
};

const char *npu_version(void) { return "1.0"; }

npu_status npu_allocate(size_t bytes, npu_buffer **buffer) {
    *buffer = bytes > SIZE_MAX - sizeof **buffer ? NULL : calloc(1, sizeof **buffer + bytes);
    if (!*buffer) return NPU_NO_MEMORY;
    (*buffer)->bytes = bytes;
    return NPU_OK;
}

void npu_free(npu_buffer *buffer) { free(buffer); }

npu_status npu_write(npu_buffer *buffer, const void *from, size_t bytes) {
    if (bytes != buffer->bytes) return NPU_BAD_BUFFER;
    if (bytes) memcpy(buffer->lanes, from, bytes);
    return NPU_OK;
}

npu_status npu_read(const npu_buffer *buffer, void *to, size_t bytes) {
    if (bytes != buffer->bytes) return NPU_BAD_BUFFER;
    if (bytes) memcpy(to, buffer->lanes, bytes);
    return NPU_OK;
}

static npu_instruction fetch(const void *code, size_t index) {
    npu_instruction instruction;
    memcpy(&instruction, (const char *)code + index * sizeof instruction, sizeof instruction);
    return instruction;
}

static npu_status check(npu_instruction in, size_t index, npu_buffer *const *buffers,
                        size_t buffer_count, size_t lanes) {
    if (in.opcode == NPU_CONSTANT) return NPU_OK;
    if (in.opcode >= NPU_ADD && in.opcode <= NPU_DIVIDE)
        return in.a < index && in.b < index ? NPU_OK : NPU_BAD_CODE;
    if (in.opcode > NPU_STORE || (in.opcode == NPU_STORE && in.b >= index)) return NPU_BAD_CODE;
    size_t needed = in.opcode == NPU_SPLAT ? 1 : lanes;
    if (in.a >= buffer_count || buffers[in.a]->bytes / sizeof(float) < needed) return NPU_BAD_BUFFER;
    return NPU_OK;
}

npu_status npu_run(const void *code, size_t code_bytes, npu_buffer *const *inputs,
                   size_t input_count, npu_buffer *const *outputs, size_t output_count,
                   size_t lanes) {
    if (code_bytes % sizeof(npu_instruction)) return NPU_BAD_CODE;
    size_t count = code_bytes / sizeof(npu_instruction);
    for (size_t i = 0; i < count; i++) {
        npu_instruction in = fetch(code, i);
        npu_status status = in.opcode == NPU_STORE ? check(in, i, outputs, output_count, lanes)
                                                   : check(in, i, inputs, input_count, lanes);
        if (status != NPU_OK) return status;
    }
    float *r = calloc(count + 1, sizeof *r);
    if (!r) return NPU_NO_MEMORY;
    for (size_t lane = 0; lane < lanes; lane++) {
        for (size_t i = 0; i < count; i++) {
            npu_instruction in = fetch(code, i);
            switch ((npu_opcode)in.opcode) {
            case NPU_LOAD: r[i] = inputs[in.a]->lanes[lane]; break;
            case NPU_SPLAT: r[i] = inputs[in.a]->lanes[0]; break;
            case NPU_CONSTANT: memcpy(&r[i], &in.a, sizeof *r); break;
            case NPU_ADD: r[i] = r[in.a] + r[in.b]; break;
            case NPU_SUBTRACT: r[i] = r[in.a] - r[in.b]; break;
            case NPU_MULTIPLY: r[i] = r[in.a] * r[in.b]; break;
            case NPU_DIVIDE: r[i] = r[in.a] / r[in.b]; break;
            case NPU_STORE: outputs[in.a]->lanes[lane] = r[in.b]; break;
            }
        }
    }
    free(r);
    return NPU_OK;
}
