#pragma once
// A dye carried across a periodic grid by a steady wind.

struct Grid {
  int columns;
  int rows;
  int pitch;
};

/// One time step, from `from` into `to`.
void step(float* to, const float* from, Grid grid, float wind_x, float wind_y);

/// How much dye there is. A step keeps it the same.
float total_mass(const float* field, Grid grid);
