import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.springframework.kafka.core.*;
import org.springframework.kafka.listener.*;
import org.springframework.util.backoff.FixedBackOff;

/** A listener that parses JSON, and dead-letters what fails. Arguments: broker, topic, dead letters. */
public class SpringApp {
  public static void main(String[] args) {
    Map<String, Object> client =
        Map.of("bootstrap.servers", args[0], "group.id", args[1], "auto.offset.reset", "earliest");
    var bytesOut = new ByteArraySerializer();
    var bytesIn = new ByteArrayDeserializer();
    var template = new KafkaTemplate<>(new DefaultKafkaProducerFactory<>(client, bytesOut, bytesOut));
    var recoverer =
        new DeadLetterPublishingRecoverer(template, (record, error) -> new TopicPartition(args[2], 0));

    var properties = new ContainerProperties(args[1]);
    MessageListener<byte[], byte[]> listener =
        record -> {
          try {
            new ObjectMapper().readTree(record.value());
          } catch (IOException error) {
            throw new UncheckedIOException(error);
          }
        };
    properties.setMessageListener(listener);
    var container =
        new KafkaMessageListenerContainer<>(
            new DefaultKafkaConsumerFactory<>(client, bytesIn, bytesIn), properties);
    container.setCommonErrorHandler(new DefaultErrorHandler(recoverer, new FixedBackOff(0, 0)));
    container.start();
  }
}
