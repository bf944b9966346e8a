# What the tests of renting need: the AWS CLI, and moto as the EC2 that it talks to.
name: regatta-cloud
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - awscli=2
  - moto=5.1
  - flask
  - flask-cors
