//go:build !purego

#include "textflag.h"

TEXT ·getControl(SB), NOSPLIT|NOFRAME, $0-4
	MRS  FPCR, R0
	MOVW R0, control+0(FP)
	RET

TEXT ·setControl(SB), NOSPLIT|NOFRAME, $0-4
	MOVWU control+0(FP), R0
	MSR   R0, FPCR
	RET
