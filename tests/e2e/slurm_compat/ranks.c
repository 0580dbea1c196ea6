/* Adds up the ranks. With an argument, rank 1 aborts or exits while the others wait for it. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    int rank = 0;
    int size = 0;
    int sum = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc > 1 && rank == 1)
        return strcmp(argv[1], "abort") == 0 ? MPI_Abort(MPI_COMM_WORLD, 7) : 7;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("%d/%d/%d\n", rank, size, sum);
    return MPI_Finalize();
}
