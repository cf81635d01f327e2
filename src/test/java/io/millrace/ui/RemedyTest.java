package io.millrace.ui;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.redis.access.AclLine;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RemedyTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '^', textBlock = """
            Run as a superuser:      | ALTER ROLE "a: b" REPLICATION;                | ^^
            Run:                     | GRANT USAGE ON SCHEMA s TO r; GRANT SELECT ON t TO r; | ^^
            Run:                     | SET GLOBAL sync_binlog = 1;                   | and put it in the server's configuration.
            Run:                     | ALTER TABLE `shop`.`t` ENGINE = InnoDB;       | ^^
            On each member, run:     | db.adminCommand({replSetResizeOplog: 1})      | ^^
            Grant it SELECT: or not. | ^^                                            | ^^
            """)
    void findsTheStatement(String before, String statement, String after) {
        assertThat(Remedy.of(String.join(" ", before, statement, after).strip()))
                .isEqualTo(new Remedy(before, statement, after));
    }

    @Test
    void givesTheAclLineOnce() {
        AclLine line = new AclLine("app", List.of("customer:*"), "");

        Remedy remedy = Remedy.of("First this. " + line.advice() + " Then that.");

        assertThat(remedy.before()).isEqualTo("First this. Run:");
        assertThat(remedy.statement()).isEqualTo(line.command());
        assertThat(remedy.after()).doesNotContain("+multi").endsWith(" Then that.");
    }
}
