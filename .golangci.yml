version: "2"
run:
  build-tags: [interop, bench, cuda]
linters:
  default: standard
  enable: [depguard, errorlint, misspell, revive, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
  settings:
    depguard:
      # Imports run one way, as docs/architecture.md draws them. Each rule names a part, and after "!" the
      # folders that may import it: its own, and those above it. A package that no rule names is ground.
      # Tests may import anything.
      rules:
        # Front ends
        flags:
          files: [$all, "!$test", "!${base-path}/cmd/**"]
          deny:
            - {pkg: github.com/spf13/cobra, desc: libraries know nothing of flags}
            - {pkg: github.com/spf13/pflag, desc: libraries know nothing of flags}
            - {pkg: github.com/spf13/viper, desc: libraries know nothing of flags}
        # Assembly
        root:
          files: [$all, "!$test", "!${base-path}/cmd/**"]
          deny:
            - {pkg: github.com/clip2le/clip2le$, desc: only a front end may import it}
        studies:
          files: [$all, "!$test", "!${base-path}/{cmd,experiment,compare}/**"]
          deny:
            - {pkg: github.com/clip2le/clip2le/experiment, desc: only a front end may import it}
            - {pkg: github.com/clip2le/clip2le/compare, desc: only a front end may import it}
        learn:
          files: [$all, "!$test", "!${base-path}/{cmd,experiment,compare,learn}/**"]
          deny:
            - {pkg: github.com/clip2le/clip2le/learn, desc: only the experiments and the front ends may import it}
        pipeline:
          files: [$all, "!$test", "!${base-path}/*.go", "!${base-path}/{cmd,experiment,compare,learn,pipeline}/**"]
          deny:
            - {pkg: github.com/clip2le/clip2le/pipeline, desc: a stage must not import the assembly}
        # Stages, last first
        export:
          files: [$all, "!$test", "!${base-path}/*.go", "!${base-path}/{cmd,experiment,compare,learn,pipeline,export}/**"]
          deny:
            - {pkg: github.com/clip2le/clip2le/export, desc: it is a later stage}
        evaluate:
          files: [$all, "!$test", "!${base-path}/*.go", "!${base-path}/{cmd,experiment,compare,learn,pipeline,export,evaluate}/**"]
          deny:
            - {pkg: github.com/clip2le/clip2le/evaluate, desc: it is a later stage}
        enhance:
          files: [$all, "!$test", "!${base-path}/*.go", "!${base-path}/{cmd,experiment,compare,learn,pipeline,export,evaluate,enhance}/**"]
          deny:
            - {pkg: github.com/clip2le/clip2le/enhance, desc: it is a later stage}
        train:
          files: [$all, "!$test", "!${base-path}/*.go", "!${base-path}/{bench,cmd,experiment,compare,learn,pipeline,export,evaluate,enhance,train}/**"]
          deny:
            - {pkg: github.com/clip2le/clip2le/train, desc: it is a later stage}
        tableenc:
          files: [$all, "!$test", "!${base-path}/*.go", "!${base-path}/{bench,cmd,experiment,compare,learn,pipeline,export,evaluate,enhance,train,tableenc}/**"]
          deny:
            - {pkg: github.com/clip2le/clip2le/tableenc, desc: it is a later stage}
        models:
          files: [$all, "!$test", "!${base-path}/*.go", "!${base-path}/{bench,cmd,experiment,compare,learn,pipeline,export,evaluate,enhance,train,tableenc,models}/**"]
          deny:
            - {pkg: github.com/clip2le/clip2le/models, desc: it is a later stage}
        runtime:
          files: [$all, "!$test", "!${base-path}/*.go", "!${base-path}/{bench,cmd,experiment,compare,learn,pipeline,export,evaluate,enhance,train,tableenc,models,runtime}/**"]
          deny:
            - {pkg: github.com/clip2le/clip2le/runtime, desc: it is a later stage}
        dataset:
          files: [$all, "!$test", "!${base-path}/*.go", "!${base-path}/{bench,cmd,experiment,compare,learn,pipeline,export,evaluate,enhance,train,tableenc,models,runtime,dataset}/**"]
          deny:
            - {pkg: github.com/clip2le/clip2le/dataset, desc: it is a later stage}
        # The ONNX Runtime binding
        binding:
          files: [$all, "!$test", "!${base-path}/runtime/**"]
          deny:
            - {pkg: github.com/yalue/onnxruntime_go, desc: only package runtime may import it}
formatters:
  enable: [gofmt]
