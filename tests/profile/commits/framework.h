/* What a generated simulation includes from outside its repository: the CUDA calls that it uses, and a
 * framework that reaches its copy through forty functions. */
typedef unsigned long thread_id;
extern char *device, *host;
void launch(int number);
void begin_region(const char *name);
void end_region(void);
int pthread_create(thread_id *thread, const void *attributes, void *(*run)(void *), void *argument);
int pthread_join(thread_id thread, void **result);

enum { UPLOAD = 1, DOWNLOAD = 2 };
int cudaMalloc(void **out, unsigned long bytes);
int cudaFree(void *pointer);
int cudaMemcpy(void *to, const void *from, unsigned long bytes, int kind);
int cudaMemcpyAsync(void *to, const void *from, unsigned long bytes, int kind, void *stream);
int cudaStreamSynchronize(void *stream);
int cudaStreamQuery(void *stream);
int cudaDeviceSynchronize(void);

static inline void layer(int kind, unsigned long bytes)
{
    cudaMemcpy(kind == UPLOAD ? device : host, kind == UPLOAD ? host : device, bytes, kind);
}

#define LAYER(outer, inner)                                 \
    static inline void outer(int kind, unsigned long bytes) \
    {                                                       \
        inner(kind, bytes);                                 \
    }
#define FOUR_LAYERS(outer, inner) \
    LAYER(outer##_a, inner) LAYER(outer##_b, outer##_a) LAYER(outer##_c, outer##_b) LAYER(outer, outer##_c)
#define TWENTY_LAYERS(outer, inner)   \
    FOUR_LAYERS(outer##_1, inner)     \
    FOUR_LAYERS(outer##_2, outer##_1) \
    FOUR_LAYERS(outer##_3, outer##_2) FOUR_LAYERS(outer##_4, outer##_3) FOUR_LAYERS(outer, outer##_4)
TWENTY_LAYERS(middle, layer)
TWENTY_LAYERS(framework_copy, middle)

static inline void on_a_thread(void *(*run)(void *))
{
    thread_id thread;
    pthread_create(&thread, 0, run, 0);
    pthread_join(thread, 0);
}
