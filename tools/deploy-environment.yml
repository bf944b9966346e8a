# What checks the files of deploy/ and .github/ in `./dev lint`.
name: regatta-deploy
channels:
  - conda-forge
  - nodefaults
dependencies:
  - actionlint
  - docker-compose
  - kubernetes-client
