// Subtracts from each column its mean, in a table whose rows lie behind pointers. Every column has a cell in every row.
// depth: 2
// inputs: cells = rand(n * m)
__attribute__((noinline, visibility("hidden"))) void centre(int columns, int rows, double **row) {
  for (int c = 0; c < columns; c++) {
    double total = 0;
    for (int r = 0; r < rows; r++) total += row[r][c];
    for (int r = 0; r < rows; r++) row[r][c] -= total / rows;
  }
}
void kernel(int n, int m, double *cells) {
  double *row[m + 1];
  for (int r = 0; r < m; r++) row[r] = cells + r * n;
  centre(n, m, row);
}
