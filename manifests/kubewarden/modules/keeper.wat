;; Denies an object that lacks the label which the setting `label` names. keeper.rego is the same for the reference.
;;
;; It is a WASI policy: the server runs it with `validate` or `validate-settings`, and JSON goes in and out.
;; It searches the text instead of parsing it, which is enough for the scenarios' ConfigMaps and for nothing else.
(module
  (import "wasi_snapshot_preview1" "args_sizes_get" (func $args_sizes_get (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_read" (func $fd_read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $fd_write (param i32 i32 i32 i32) (result i32)))
  (@custom "io.kubewarden.metadata"
    "{\"protocolVersion\":\"v1\",\"executionMode\":\"wasi\",\"rules\":[],\"mutating\":false}")

  ;; Bytes 0 to 15 are scratch space for WASI calls. Each text below ends at a zero byte. The input is at 1024.
  (memory (export "memory") 4)
  (data (i32.const 16) "\"label\":\"")
  (data (i32.const 32) "{\"valid\":true}")
  (data (i32.const 64) "{\"valid\":false,\"message\":\"label must be given\"}")
  (data (i32.const 128) "{\"accepted\":true}")
  (data (i32.const 160) "{\"accepted\":false,\"message\":\"the keeper policy misses a label\"}")

  ;; Reads all of the input, and gives the address of its end.
  (func $read (result i32) (local $end i32)
    (local.set $end (i32.const 1024))
    (loop $more
      (i32.store (i32.const 0) (local.get $end))
      (i32.store (i32.const 4) (i32.const 4096))
      (if (call $fd_read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8)) (then unreachable))
      (local.set $end (i32.add (local.get $end) (i32.load (i32.const 8))))
      (br_if $more (i32.load (i32.const 8))))
    (local.get $end))

  ;; The number of bytes from $start to the next $byte.
  (func $span (param $start i32) (param $byte i32) (result i32) (local $length i32)
    (loop $next
      (if (i32.ne (i32.load8_u (i32.add (local.get $start) (local.get $length))) (local.get $byte))
        (then (local.set $length (i32.add (local.get $length) (i32.const 1))) (br $next))))
    (local.get $length))

  (func $write (param $text i32)
    (i32.store (i32.const 0) (local.get $text))
    (i32.store (i32.const 4) (call $span (local.get $text) (i32.const 0)))
    (drop (call $fd_write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8))))

  ;; Where these bytes first begin in the input before $end, or 0.
  (func $find (param $text i32) (param $length i32) (param $end i32) (result i32) (local $at i32) (local $same i32)
    (local.set $at (i32.const 1024))
    (loop $next
      (if (i32.eq (local.get $same) (local.get $length)) (then (return (local.get $at))))
      (if (i32.eq (i32.load8_u (i32.add (local.get $at) (local.get $same)))
                  (i32.load8_u (i32.add (local.get $text) (local.get $same))))
        (then (local.set $same (i32.add (local.get $same) (i32.const 1))))
        (else (local.set $at (i32.add (local.get $at) (i32.const 1))) (local.set $same (i32.const 0))))
      (br_if $next (i32.lt_u (local.get $at) (local.get $end))))
    (i32.const 0))

  (func (export "_start") (local $setting i32) (local $name i32)
    (local.set $setting (call $find (i32.const 16) (i32.const 9) (call $read)))
    ;; "policy.wasm validate" takes 21 bytes, so anything longer is `validate-settings`.
    (drop (call $args_sizes_get (i32.const 0) (i32.const 4)))
    (if (i32.gt_u (i32.load (i32.const 4)) (i32.const 21))
      (then (call $write (select (i32.const 32) (i32.const 64) (local.get $setting))) (return)))
    ;; The request comes before the settings. Look in it for the label's name, with both quotes.
    (local.set $name (i32.add (local.get $setting) (i32.const 8)))
    (call $write (select (i32.const 128) (i32.const 160)
      (call $find
        (local.get $name)
        (i32.add (call $span (i32.add (local.get $name) (i32.const 1)) (i32.const 34)) (i32.const 2))
        (local.get $setting))))))
