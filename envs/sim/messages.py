"""Sending MuJoCo's warnings and fatal errors to stderr, in place of a file in the working folder.

The handlers are machine code, since kernels raise these without the GIL. One in Python would
swallow a pending Ctrl-C, and could not run while the interpreter shuts down.
"""

import ctypes
import os

import llvmlite.binding as llvm

_HANDLERS = r"""
@form = constant [15 x i8] c"MuJoCo %s: %s\0A\00"
@warning = constant [8 x i8] c"warning\00"
@error = constant [6 x i8] c"error\00"

define void @say(i8* %kind, i8* %message) {{
  %line = alloca i8, i32 1100
  %form = bitcast [15 x i8]* @form to i8*
  call i32 (i8*, i64, i8*, ...) inttoptr (i64 {snprintf} to i32 (i8*, i64, i8*, ...)*)
      (i8* %line, i64 1100, i8* %form, i8* %kind, i8* %message)
  %length = call i64 inttoptr (i64 {strlen} to i64 (i8*)*) (i8* %line)
  call void inttoptr (i64 {write} to void (i32, i8*, i64)*) (i32 2, i8* %line, i64 %length)
  ret void
}}

define void @mju_user_warning_handler(i8* %message) {{
  call void @say(i8* bitcast ([8 x i8]* @warning to i8*), i8* %message)
  ret void
}}

; MuJoCo cannot go on after an error, and its own handler ends the process too.
define void @mju_user_error_handler(i8* %message) {{
  call void @say(i8* bitcast ([6 x i8]* @error to i8*), i8* %message)
  call void inttoptr (i64 {exit} to void (i32)*) (i32 1)
  unreachable
}}
"""


def send_to_stderr(mujoco_library: ctypes.CDLL) -> None:
    """A handler that the user has set stays, and one that is set later takes over."""
    libc = ctypes.CDLL("ucrtbase" if os.name == "nt" else None)
    functions = {
        "snprintf": ctypes.pythonapi.PyOS_snprintf,
        "strlen": libc.strlen,
        "write": libc._write if os.name == "nt" else libc.write,
        "exit": libc.exit,
    }
    addresses = {name: ctypes.cast(f, ctypes.c_void_p).value for name, f in functions.items()}
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(opt=0)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(_HANDLERS.format(**addresses)), machine)
    engine.finalize_object()
    for name in ("mju_user_warning", "mju_user_error"):
        slot = ctypes.c_void_p.in_dll(mujoco_library, name)
        slot.value = slot.value or engine.get_function_address(f"{name}_handler")
    engine.detach()  # never freed, since a thread may still be stepping at exit
