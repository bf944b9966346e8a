#pragma once

#include <gtest/gtest.h>
#include <pqxx/pqxx>

#include <string>

#include "cli/stack/postgres.h"
#include "server/store/database/database.h"
#include "system/ports.h"
#include "tests/support/scratch.h"

namespace regatta {

// Gives each test an empty database in one real PostgreSQL.
class DatabaseTest : public testing::Test {
 protected:
  DatabaseTest() { Sql("SET client_min_messages = error; DROP SCHEMA public CASCADE; CREATE SCHEMA public"); }

  static std::string Url() {
    static const Cluster kCluster;
    return kCluster.postgres.Url(kCluster.port);
  }

  // The first field of the last statement's answer, if there is one.
  static std::string Sql(const std::string& sql) {
    pqxx::connection connection(Url());
    const pqxx::result rows = pqxx::nontransaction(connection).exec(sql);
    return rows.empty() ? "" : rows[0][0].c_str();
  }

  store::Database database{Url()};

 private:
  struct Cluster {
    Cluster() {
      MoveIfTaken(port);
      postgres.Start(port);
    }
    ~Cluster() { postgres.Stop(); }

    Scratch home;
    int port = 0;
    Postgres postgres{home.path(), Daemon(home.path(), "postgres")};
  };
};

}  // namespace regatta
