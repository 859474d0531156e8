s_load_dwordx2 s[0:1], s[4:5], 0x0
global_load_dword v1, v[2:3], off
s_waitcnt vmcnt(0) lgkmcnt(0)
v_fma_f32 v4, v1, v1, v4
v_rcp_f32_e32 v5, v4
global_store_dword v[2:3], v5, off
