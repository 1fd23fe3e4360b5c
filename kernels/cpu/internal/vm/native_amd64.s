//go:build !purego

#include "textflag.h"

TEXT ·getControl(SB), NOSPLIT|NOFRAME, $0-4
	STMXCSR control+0(FP)
	RET

TEXT ·setControl(SB), NOSPLIT|NOFRAME, $0-4
	LDMXCSR control+0(FP)
	RET
