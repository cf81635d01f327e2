/** The web UI's shell: navigation, static files, messages and error pages. Each area has a package below. */
@NullMarked
package io.millrace.ui;

import org.jspecify.annotations.NullMarked;
