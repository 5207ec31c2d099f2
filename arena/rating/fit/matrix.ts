/** A square matrix. With ml-matrix in its place, rating 50 contestants on 1,000 datasets takes 40% more CPU. */
export class Matrix {
  readonly size: number;
  private readonly cells: Float64Array;

  constructor(size: number, cell?: (row: number, column: number) => number) {
    this.size = size;
    this.cells = new Float64Array(size * size);
    if (!cell) return;
    for (let row = 0; row < size; row++) {
      for (let column = 0; column < size; column++) this.add(row, column, cell(row, column));
    }
  }

  get(row: number, column: number): number {
    return this.cells[row * this.size + column] ?? 0;
  }

  add(row: number, column: number, amount: number): void {
    this.cells[row * this.size + column] = this.get(row, column) + amount;
  }

  plus(other: Matrix, times = 1): Matrix {
    const total = new Matrix(this.size);
    for (let cell = 0; cell < this.cells.length; cell++) {
      total.cells[cell] = (this.cells[cell] ?? 0) + times * (other.cells[cell] ?? 0);
    }
    return total;
  }

  /** The submatrix of these rows and the same columns. */
  among(indexes: readonly number[]): Matrix {
    return new Matrix(indexes.length, (row, column) => this.get(indexes[row] ?? 0, indexes[column] ?? 0));
  }

  row(row: number): Float64Array {
    return this.cells.subarray(row * this.size, (row + 1) * this.size);
  }
}

/** Solves `matrix · x = b` for a symmetric, positive definite matrix, by its Cholesky factor. */
export function choleskySolver(matrix: Matrix): (b: readonly number[]) => number[] {
  const { size } = matrix;
  const factor = new Matrix(size);
  for (let row = 0; row < size; row++) {
    for (let column = 0; column <= row; column++) {
      let rest = matrix.get(row, column);
      for (let k = 0; k < column; k++) rest -= factor.get(row, k) * factor.get(column, k);
      factor.add(row, column, row === column ? Math.sqrt(rest) : rest / factor.get(column, column));
    }
  }
  return (b) => {
    const x = [...b];
    for (let row = 0; row < size; row++) {
      let rest = x[row] ?? 0;
      for (let k = 0; k < row; k++) rest -= factor.get(row, k) * (x[k] ?? 0);
      x[row] = rest / factor.get(row, row);
    }
    for (let row = size - 1; row >= 0; row--) {
      let rest = x[row] ?? 0;
      for (let k = row + 1; k < size; k++) rest -= factor.get(k, row) * (x[k] ?? 0);
      x[row] = rest / factor.get(row, row);
    }
    return x;
  };
}
