! The stencils whose ranking scripts/bench-host checks against the host.
subroutine jacobi2d(nx, ny, u, v)
  implicit none
  integer, intent(in) :: nx, ny
  real(8), intent(in) :: u(nx, ny)
  real(8), intent(inout) :: v(nx, ny)
  integer :: i, j
  do j = 2, ny - 1
    do i = 2, nx - 1
      v(i, j) = 0.25d0 * (u(i-1, j) + u(i+1, j) + u(i, j-1) + u(i, j+1))
    end do
  end do
end subroutine

subroutine heat3d(nx, ny, nz, c0, c1, u, v)
  implicit none
  integer, intent(in) :: nx, ny, nz
  real(8), intent(in) :: c0, c1, u(nx, ny, nz)
  real(8), intent(inout) :: v(nx, ny, nz)
  integer :: i, j, k
  do k = 2, nz - 1
    do j = 2, ny - 1
      do i = 2, nx - 1
        v(i, j, k) = c0 * u(i, j, k) + c1 * (u(i-1, j, k) + u(i+1, j, k) + u(i, j-1, k) &
                     + u(i, j+1, k) + u(i, j, k-1) + u(i, j, k+1))
      end do
    end do
  end do
end subroutine
