/* Tests a run that makes the calls of its budget's time loop, where the finder sees none. */
#include "support/cuda_programs.h"

/* Two passes are no loop for the finder, so the budget is edited to say that they are one. */
TEST("a run whose calls form no loop is limited to the recorded loop's total, unless it gave up")
{
    NEEDS_FERRY_NVCC();
    build_cuda("-G", "__global__ void advance() {}\n"
                     "int main(int count, char **words) {\n"
                     "    int *x, value = 0;\n"
                     "    cudaMalloc(&x, 4), cudaMemcpy(x, &value, 4, cudaMemcpyDefault);\n"
                     "    for (int i = 0; i < atoi(words[1]); i++) {\n"
                     "        advance<<<1, 1>>>();\n"
                     "        cudaMemcpy(&value, x, 4, cudaMemcpyDefault);\n"
                     "    }\n"
                     "    if (count > 2) cudaMemcpy(&value, x, 4, cudaMemcpyDeviceToHost);\n"
                     "}\n");
    SUCCEEDS(
        "ferry run -o none --write-budget flat.budget -- ./app 2 && "
        "{ grep -v 'allow to_host' flat.budget; echo 'loop 2 steps'; "
        "sed -n 's/count 2 bytes 8 in total/count 1 bytes 4 every step/p' flat.budget; } >unseen.budget");
    const char *check = "ferry run -o none --budget unseen.budget -- ./app";
    CONTAINS(SUCCEEDS("%s 2", check).err, "limited in total");
    outcome more = shell("%s 2 more", check);
    EQUAL(more.status, 3);
    CONTAINS(more.err, "found 3 to_host");
    CONTAINS(shell("%s 1", check).err, "never reached the time loop");
}
