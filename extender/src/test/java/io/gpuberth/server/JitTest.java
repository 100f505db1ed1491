package io.gpuberth.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Method;
import java.util.List;
import java.util.regex.Pattern;
import javax.management.JMException;
import org.junit.jupiter.api.Test;

class JitTest {
    @Test
    void theJvmTakesTheDirectives() throws JMException {
        Jit.focus();
        try {
            assertThat(Jit.command("compilerDirectivesPrint")).contains("io/gpuberth/model/", "Exclude:true");
        } finally {
            Jit.command("compilerDirectivesClear");
        }
    }

    /** The JVM ignores a name that matches nothing, so a rename would only show as a slower verb. */
    @Test
    void everyClassAndMethodThatTheyNameExists() throws ClassNotFoundException {
        List<String[]> named = Pattern.compile("\"-?([\\w/$]+)\\.([\\w*]+)\"")
                .matcher(Jit.DIRECTIVES)
                .results()
                .map(match -> new String[] {match.group(1).replace('/', '.'), match.group(2)})
                .toList();

        assertThat(named).isNotEmpty();
        for (String[] each : named) {
            assertThat(Class.forName(each[0]).getDeclaredMethods())
                    .extracting(Method::getName)
                    .as(each[0])
                    .anyMatch(name -> each[1].equals("*") || each[1].equals(name));
        }
    }
}
