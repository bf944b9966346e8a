version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
    - COMMENTS
  except:
    - COMMENT_ONEOF
  ignore:
    - proto/grpc
    - proto/tpu
breaking:
  use:
    - FILE
