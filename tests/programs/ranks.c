// ranks: each MPI rank runs the job, with the same source and options.
#include "common.h"
#include <mpi.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    job("");
    return MPI_Finalize();
}
